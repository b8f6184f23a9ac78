"""The gate's rules for any mix of locks, tags, waivers and modes, against a plain restatement."""

import types

import hypothesis
from hypothesis import strategies as st

from nova_port_lock import api
from nova_port_lock.neutron.conf import Mode, Settings, TagPasses
from nova_port_lock.neutron.db.waivers import Waiver
from nova_port_lock.neutron.gate import passes
from nova_port_lock.neutron.guards.findings import (
    Finding,
    Holder,
    KnownHolders,
    Protection,
    Resource,
    Scope,
)

RESOURCE = Resource("port", "changed")
PARENTS = [RESOURCE, Resource("router", "r1"), Resource("router", "r2")]
PROJECTS = st.sampled_from(["p1", "p2"])
NAMES = st.sampled_from(["mtu", "routes"])

HOLDERS = st.builds(
    Holder,
    project_id=PROJECTS,
    server=st.sampled_from(["s1", "s2", "s3"]),
    locked_by=st.sampled_from(["owner", "admin", None]),
    parent=st.sampled_from([*PARENTS, None]),
    tagged=st.booleans(),
)
SUBJECTS = [*PARENTS, ("server", "s1"), ("server", "s2"), ("project", "p1"), ("cloud", None)]
WAIVERS = st.builds(
    lambda id_, subject, *rest: Waiver(*subject, *rest, str(id_)),
    st.uuids(),
    st.sampled_from(SUBJECTS),
    PROJECTS,
    st.none() | st.frozensets(NAMES | st.just(api.ALLOW_DELETE), min_size=1),
    st.sampled_from(api.LOCKED_BY),
    st.sampled_from(["me", None]),
    # The API stores a waiver for a project as that project's, whoever asks.
).filter(lambda waiver: waiver.resource_type != "project" or waiver.project_id == "p1")
MODES = st.sampled_from([Mode.ENFORCE, Mode.ENFORCE, Mode.ENFORCE, Mode.AUDIT])
SETTINGS = st.builds(
    Settings,
    MODES,
    MODES,
    MODES,
    st.sampled_from([None, None, frozenset({"p1"})]),
    st.sampled_from(TagPasses),
    *map(st.just, (400, 90, frozenset(), frozenset())),
)


def waives(waiver, holder, changed):
    could_unlock = waiver.granted_by == "admin" or (
        holder.locked_by != "admin" and holder.project_id == waiver.project_id
    )
    if waiver.resource_type in ("project", "cloud") and waiver.user_id is None:
        could_unlock &= holder.locked_by != "admin"
    names_it = waiver.resource in (
        RESOURCE,
        holder.parent,
        ("server", holder.server),
        ("project", holder.project_id),
        ("cloud", None),
    )
    allows = waiver.allow is None or all(name in waiver.allow for name in changed or ["delete"])
    return could_unlock and names_it and allows


def frees(protection, holder, settings):
    whose = "all" if protection is Protection.IN_USE else settings.tag_passes.value
    return holder.tagged and (whose == "all" or (whose == "owner" and holder.locked_by != "admin"))


@hypothesis.settings(max_examples=600)
@hypothesis.given(
    st.sampled_from(Protection),
    st.lists(HOLDERS, min_size=1, max_size=4),
    st.lists(WAIVERS, max_size=3),
    st.frozensets(NAMES),
    SETTINGS,
)
def test_a_request_passes_exactly_if_each_holder_is_passed(
    protection, holders, waivers, changed, settings
):
    stored = types.SimpleNamespace(
        naming=lambda *ids: [each for each in waivers if each.resource_id in (*ids, None)],
        of_servers=lambda project: [
            each for each in waivers if (each.resource_type, each.project_id) == ("server", project)
        ],
    )
    finding = Finding(RESOURCE, KnownHolders(*holders), changed)

    verdict = passes.weigh(protection, finding, settings, stored)

    if protection is Protection.ADDRESS:
        assert verdict.blocker and not verdict.passes
        return
    unwaived = [
        holder
        for holder in holders
        if not frees(protection, holder, settings)
        and not any(waives(waiver, holder, changed) for waiver in waivers)
    ]
    mode = {Protection.PORT: settings.port_protection, Protection.PATH: settings.path_protection}
    enforced = [
        holder
        for holder in unwaived
        if mode.get(protection, settings.in_use_protection) is Mode.ENFORCE
        and holder.project_id in (settings.enforced_projects or {holder.project_id})
    ]
    assert verdict.blocker in (enforced or [None])
    if len({holder.server for holder in enforced}) == 1:
        # So the refusal may offer the unlock, in whatever order the holders were found.
        assert finding.holders.servers(verdict.passed) == {enforced[0].server}
    if not enforced:
        assert any(way.line == api.AUDIT_LINE for way in verdict.passes) == bool(unwaived)
    for way in verdict.passes:
        if way.line == api.WAIVED_LINE:
            assert any(w.id == way.waiver and waives(w, way.holder, changed) for w in waivers)
    # What a refusal advises rests on this: a holder that is passed asks for no wider way out.
    for scope in (Scope(owners_only=True), Scope(parent_id="r1"), Scope(project_id="p1")):
        left = [holder for holder in enforced if not scope.covers(holder)]
        assert verdict.blocker_outside(scope) in (left or [None])
