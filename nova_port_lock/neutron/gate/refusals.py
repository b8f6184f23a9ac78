"""A refusal as data: what is in the way, and the ways out that would work for this caller."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from nova_port_lock import api
from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.db import owners as subjects
from nova_port_lock.neutron.gate import callers as authority
from nova_port_lock.neutron.gate import passes
from nova_port_lock.neutron.gate.passes import Verdict
from nova_port_lock.neutron.guards.findings import Finding, Holder, Protection, Resource, Scope
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.rest.policies import address_locks as address_policies
from nova_port_lock.neutron.rest.policies import locks as policies
from nova_port_lock.neutron.rest.policies import waivers as waiver_policies
from nova_port_lock.neutron.waivers.waiver import Waiver

# Each has a `type`, and what that kind of step needs.
WayOut = dict[str, Any]

_HOLDER_NAMES = {Protection.ADDRESS: "address_lock", Protection.IN_USE: "in_use"}
_ASK_ADMIN: list[WayOut] = [{"type": "ask_admin"}]
_ASK_PROJECT: list[WayOut] = [{"type": "ask_project"}]


@dataclasses.dataclass(frozen=True)
class Refusal:
    protection: Protection
    finding: Finding
    action: str
    holder: Holder
    # Whether the caller may read the holder.
    readable: bool
    # How many servers' locks are in the way, up to MAX_COUNTED.
    locks: int
    ways_out: Sequence[WayOut]

    def body(self) -> dict[str, Any]:
        """NeutronError.port_lock, cut down to what the caller may read."""
        of_holder = {
            "server": self.holder.server,
            "address_lock": self.holder.address_lock,
            "locked_by": self.holder.locked_by,
            "reason": self.holder.reason,
            "locks": min(self.locks, 101),
        }
        # The sentence names a locked port to anyone who was refused it, but not one on a path.
        names_port = self.readable or self.protection is not Protection.PATH
        return {
            "holder": _HOLDER_NAMES.get(self.protection, "lock"),
            **(of_holder if self.readable else dict.fromkeys(of_holder)),
            "port": self.holder.port if names_port else None,
            "resource_type": self.finding.resource.type,
            "resource": self.finding.resource.id,
            "action": self.action,
            "attributes": sorted(self.finding.attributes),
            "ways_out": self.ways_out,
        }


def _any_left(blocked: Sequence[Verdict], scope: Scope) -> Holder | None:
    """A holder that would still be in the way if this scope passed too."""
    return next(filter(None, (verdict.blocker_outside(scope) for verdict in blocked)), None)


def _subjects(finding: Finding, holder: Holder) -> Iterator[Resource]:
    """What a waiver could name, narrowest first."""
    for resource in (finding.port, finding.resource, holder.parent):
        if resource and resource.id and resource.type in api.WAIVER_TYPES:
            yield resource
    yield Resource("server", holder.server)
    yield Resource("project", holder.project_id)


def _waiver(
    request: Request, blocked: Sequence[Verdict], holder: Holder, as_admin: bool, *also: str
) -> Iterator[WayOut]:
    """The narrowest one that the caller could create, and that would pass every holder."""
    caller = upstream.callers_context(request.context)
    allow = frozenset(also).union(*(verdict.finding.allow for verdict in blocked))
    for kind, id_ in _subjects(blocked[0].finding, holder):
        found: subjects.Subject | None = subjects.Subject(id_, holder.project_id)
        if kind in api.TAGGABLE_TYPES:
            found = subjects.find(request.context, kind, id_)
        if found is None or not (
            request.acts_for or authority.may(caller, waiver_policies.CREATE, found.project_id)
        ):
            continue
        granted_by = authority.NAMES[as_admin]
        waiver = Waiver("", kind, found.id, found.project_id, allow, granted_by, request.user_id)
        scopes = [passes.scope_of_waiver(waiver, verdict.finding) for verdict in blocked]
        if all(s and not verdict.blocker_outside(s) for verdict, s in zip(blocked, scopes)):
            names = {"resource_type": kind, "resource_id": found.id, "allow": sorted(allow)}
            yield {"type": "waiver", **names}
            return


def _past_locks(
    request: Request, blocked: Sequence[Verdict], holder: Holder, locks: int, as_admin: bool
) -> Iterator[WayOut]:
    if locks == 1:
        # Once unlocked, the port may still be protected as one in use.
        in_use = any(verdict.protection is Protection.IN_USE for verdict in blocked)
        detach = holder.port if in_use or blocked[0].finding.needs_detach else None
        yield {"type": "unlock", "server": holder.server, "detach": detach}
    yield from _waiver(request, blocked, holder, as_admin)


def _keeping_the_address(resource: Resource) -> Iterator[WayOut]:
    """A service deletes what it finds attached, so its delete can finish once this isn't."""
    if resource.type == "port":
        yield {"type": "disown", "port": resource.id}
    elif resource.type == "floatingip":
        yield {"type": "disassociate", "floatingip": resource.id}


def describe(
    request: Request, action: str, blocked: Sequence[Verdict], denied_by_policy: bool
) -> Refusal:
    """`blocked` are the verdicts that have a blocker, in the order of their protections."""
    caller, protection = upstream.callers_context(request.context), blocked[0].protection
    # A service hands the answer to a user, of whom we know nothing.
    as_admin = not request.by_service and authority.is_admin(caller)
    if protection is Protection.ADDRESS:
        blocked = [verdict for verdict in blocked if verdict.protection is protection]
    # An admin's lock comes first: it decides what an owner can do.
    holder = _any_left(blocked, Scope(owners_only=True)) or blocked[0].blocker
    assert holder
    rule = address_policies.GET if holder.address_lock else policies.GET
    readable = authority.may(caller, rule, holder.project_id)
    locks = len({id_ for each in blocked for id_ in each.finding.holders.servers(each.passed)})

    ways_out: list[WayOut]
    if protection is Protection.IN_USE:
        server = holder.server if readable else None
        # Policy lets the caller delete the port only once it is disowned.
        also = ["device_owner"] if denied_by_policy else []
        tag = {"type": "tag", "resource_type": "port", "resource_id": holder.port}
        ways_out = [
            {"type": "detach", "server": server, "port": holder.port},
            next(_waiver(request, blocked, holder, as_admin, *also), tag),
        ]
    elif not readable:
        ways_out = _ASK_PROJECT
    elif holder.by_admin and not as_admin:
        ways_out = _ASK_ADMIN
    elif holder.address_lock:
        ways_out = [{"type": "delete_address_lock", "address_lock": holder.address_lock}]
    else:
        ways = _past_locks(request, blocked, holder, locks, as_admin)
        # No waiver allows what policy denies.
        ways_out = [way for way in ways if not (denied_by_policy and way["type"] == "waiver")]
    finding = blocked[0].finding
    if request.by_service and protection is Protection.ADDRESS and not finding.attributes:
        ways_out = [*_keeping_the_address(finding.resource), *ways_out]
    return Refusal(protection, finding, action, holder, readable, locks, ways_out or _ASK_ADMIN)
