"""May a request pass the holders that a guard found? The rules, with no logging and no SQL."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from nova_port_lock import api
from nova_port_lock.neutron import rules
from nova_port_lock.neutron.guards.findings import Finding, Holder, Protection, Scope
from nova_port_lock.neutron.rules import Mode, TagPasses
from nova_port_lock.neutron.waivers.waiver import Waiver

# Gives at least the caller's live waivers that name one of these ids, or the cloud.
FindWaivers = Callable[[Sequence[str]], Iterable[Waiver]]


class Pass(NamedTuple):
    """How a request gets past a holder, and past the others in the same scope."""

    holder: Holder
    scope: Scope
    # The word of its log line.
    line: str
    waiver: str | None = None


@dataclasses.dataclass(frozen=True)
class Verdict:
    protection: Protection
    finding: Finding
    passes: Sequence[Pass]
    # The holders that were found not to be in the way. Behind a blocker there may be more.
    passed: Sequence[Scope]
    # One that is in the way.
    blocker: Holder | None
    # Finds one that would still be in the way if this scope passed too.
    blocker_outside: Callable[[Scope], Holder | None]


def mode_of(protection: Protection, settings: rules.Settings) -> Mode:
    """As configured, before enforced_projects. An address lock has no mode."""
    return {
        Protection.ADDRESS: Mode.ENFORCE,
        Protection.PORT: settings.port_mode,
        Protection.IN_USE: settings.mode,
        Protection.PATH: settings.path_mode,
    }[protection]


def scope_of_tag(protection: Protection, settings: rules.Settings) -> Scope | None:
    # tag_passes is about locks. A port that is merely in use has none.
    if protection is Protection.IN_USE or settings.tag_passes is TagPasses.ALL:
        return Scope(tagged_only=True)
    if settings.tag_passes is TagPasses.OWNER:
        return Scope(tagged_only=True, owners_only=True)
    return None


def scope_of_waiver(waiver: Waiver, finding: Finding) -> Scope | None:
    """None if the waiver doesn't allow all that the request would change."""
    if waiver.allow is not None and not waiver.allow >= finding.allow:
        return None
    # Its grantor passes the locks that they could lift in Nova, and no others.
    by_owner = waiver.granted_by != "admin"
    project_id = waiver.project_id if by_owner else None
    scope = Scope(project_id=project_id, owners_only=not waiver.passes_admins_locks)
    if waiver.resource_type == "project":
        return scope._replace(project_id=waiver.resource_id)
    if waiver.resource_type == "server":
        return scope._replace(server=waiver.resource_id)
    if waiver.resource_type == "cloud" or waiver.resource == finding.resource:
        return scope
    return scope._replace(parent_id=waiver.resource_id)


def _pass(
    protection: Protection,
    finding: Finding,
    holder: Holder,
    settings: rules.Settings,
    find_waivers: FindWaivers,
) -> Pass | None:
    if protection is Protection.ADDRESS:
        return None
    scope = scope_of_tag(protection, settings) if finding.yields_to_tag else None
    if scope and scope.covers(holder):
        return Pass(holder, scope, api.EXEMPTION_LINE)
    ids = (
        finding.resource.id,
        holder.parent and holder.parent.id,
        holder.server,
        holder.project_id,
    )
    for waiver in find_waivers([id_ for id_ in ids if id_]):
        if (scope := scope_of_waiver(waiver, finding)) and scope.covers(holder):
            return Pass(holder, scope, api.WAIVED_LINE, waiver.id)
    # Last, so that the audit names only those who would really be refused.
    if mode_of(protection, settings) is Mode.AUDIT or not settings.enforces(holder.project_id):
        return Pass(holder, Scope(project_id=holder.project_id), api.AUDIT_LINE)
    return None


def weigh(
    protection: Protection,
    finding: Finding,
    settings: rules.Settings,
    find_waivers: FindWaivers,
    acts_for: str | None = None,
) -> Verdict:
    """Each holder must be passed. One pass settles its whole scope, so the rounds are few."""
    passes: list[Pass] = []
    passed = [Scope(server=acts_for)] if acts_for else []

    def next_blocker(*set_aside: Scope) -> Holder | None:
        while holder := finding.holders.first([*passed, *set_aside]):
            if not (way := _pass(protection, finding, holder, settings, find_waivers)):
                return holder
            passes.append(way)
            passed.append(way.scope)
        return None

    if blocker := next_blocker():
        # Go on to a second one: if there is none, unlocking this server is a way out.
        next_blocker(Scope(server=blocker.server))
    return Verdict(protection, finding, passes, passed, blocker, next_blocker)
