"""May a request pass the holders that a guard found? The rules, with no logging and no SQL."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from nova_port_lock import api
from nova_port_lock.neutron.conf import Mode, Settings, TagPasses
from nova_port_lock.neutron.db.waivers import Waiver
from nova_port_lock.neutron.guards.findings import Finding, Holder, Protection, Resource, Scope


class Waivers(Protocol):
    """The caller's live waivers."""

    def naming(self, *ids: str) -> Iterable[Waiver]:
        """Those that name one of these ids, or the cloud."""

    def of_servers(self, project_id: str) -> Iterable[Waiver]:
        """Those for single servers of a project."""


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


def mode_of(protection: Protection, settings: Settings) -> Mode:
    """The mode as configured, before enforced_projects. An address lock has none."""
    return {
        Protection.ADDRESS: Mode.ENFORCE,
        Protection.PORT: settings.port_protection,
        Protection.IN_USE: settings.in_use_protection,
        Protection.PATH: settings.path_protection,
    }[protection]


def mode_for(protection: Protection, settings: Settings, project_id: str) -> Mode:
    """The mode as it applies to a project's locks."""
    mode = mode_of(protection, settings)
    return Mode.AUDIT if mode is Mode.ENFORCE and not settings.enforces(project_id) else mode


def scope_of_tag(protection: Protection, settings: Settings) -> Scope | None:
    # tag_passes is about locks. A port that is merely in use has none.
    if protection is Protection.IN_USE or settings.tag_passes is TagPasses.ALL:
        return Scope(tagged_only=True)
    if settings.tag_passes is TagPasses.OWNER:
        return Scope(tagged_only=True, owners_only=True)
    return None


def scope_of_waiver(waiver: Waiver, resource: Resource) -> Scope:
    """The holders of a resource that the waiver passes, for the changes that it allows."""
    # Its grantor passes the locks that they could lift in Nova, and no others.
    project_id = None if waiver.granted_by == "admin" else waiver.project_id
    scope = Scope(project_id=project_id, owners_only=not waiver.passes_admins_locks)
    if waiver.resource_type == "project":
        return scope._replace(project_id=waiver.resource_id)
    if waiver.resource_type == "server":
        return scope._replace(server=waiver.resource_id)
    if waiver.resource_type == "cloud" or waiver.resource == resource:
        return scope
    return scope._replace(parent_id=waiver.resource_id)


def _by_waiver(finding: Finding, holder: Holder, waivers: Iterable[Waiver]) -> Pass | None:
    for waiver in waivers:
        scope = scope_of_waiver(waiver, finding.resource)
        if (waiver.allow is None or waiver.allow >= finding.allow) and scope.covers(holder):
            return Pass(holder, scope, api.WAIVED_LINE, waiver.id)
    return None


def _pass(
    protection: Protection, finding: Finding, holder: Holder, settings: Settings, waivers: Waivers
) -> Pass | None:
    if protection is Protection.ADDRESS:
        return None
    scope = scope_of_tag(protection, settings) if finding.yields_to_tag else None
    if scope and scope.covers(holder):
        return Pass(holder, scope, api.EXEMPTION_LINE)
    ids = finding.resource.id, holder.parent and holder.parent.id, holder.server, holder.project_id
    if way := _by_waiver(finding, holder, waivers.naming(*filter(None, ids))):
        return way
    # Last, so that the audit names only those who would really be refused.
    if mode_for(protection, settings, holder.project_id) is Mode.AUDIT:
        return Pass(holder, Scope(project_id=holder.project_id), api.AUDIT_LINE)
    return None


def _by_own_waivers(finding: Finding, project_id: str, waivers: Waivers) -> Iterator[Pass]:
    """Pass at once all servers that have a waiver each, as the nodes of a cluster do."""
    by_server: dict[str, list[Waiver]] = {}
    for waiver in waivers.of_servers(project_id):
        by_server.setdefault(waiver.resource_id or "", []).append(waiver)
    for holder in finding.holders.among(by_server.keys()):
        if way := _by_waiver(finding, holder, by_server[holder.server or ""]):
            yield way


def weigh(
    protection: Protection,
    finding: Finding,
    settings: Settings,
    waivers: Waivers,
    acts_for: str | None = None,
) -> Verdict:
    """Each holder must be passed. One pass settles its whole scope, so the rounds are few."""
    passes: list[Pass] = []
    passed = [Scope(server=acts_for)] if acts_for else []

    def next_blocker(*set_aside: Scope) -> Holder | None:
        while holder := finding.holders.first([*passed, *set_aside]):
            if not (way := _pass(protection, finding, holder, settings, waivers)):
                return holder
            passes.append(way)
            passed.append(way.scope)
            # Only a path has many servers behind it.
            if way.scope.server and protection is Protection.PATH:
                others = list(_by_own_waivers(finding, holder.project_id, waivers))
                passes.extend(others)
                passed.extend(each.scope for each in others)
        return None

    if blocker := next_blocker():
        # Go on to a second one: if there is none, unlocking this server is a way out.
        next_blocker(Scope(server=blocker.server))
    return Verdict(protection, finding, passes, passed, blocker, next_blocker)
