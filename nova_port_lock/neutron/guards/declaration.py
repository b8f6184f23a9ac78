"""How a resource's file says what it protects.

What is wrapped, what a path lists, the filters, the names that a waiver may allow and the 404
for a stranger all derive from these.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection, Iterable

from nova_port_lock.neutron.guards.findings import Finding, Protection
from nova_port_lock.neutron.guards.links import Link
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.upstream import Getter
from nova_port_lock.patching import Target

Guard = Callable[[Request], Iterable[Finding]]


@dataclasses.dataclass(frozen=True)
class GuardedMethod:
    """A plugin's method, with a guard for each protection that applies there.

    No guard is asked beneath a call that was let in, so these must answer for all that it does.
    A method with no guard is listed so that the guarded calls beneath it pass.
    """

    target: Target
    address: Guard | None = None
    port: Guard | None = None
    in_use: Guard | None = None
    path: Guard | None = None
    # The extension that the plugin must have, if not the resource's own.
    extension: str | None = None
    # Whether a service that says which server it acts for is kept off other servers' ports.
    judges_nova: bool = False

    @property
    def action(self) -> str:
        return self.target.name.partition("_")[0]

    @property
    def guards(self) -> dict[Protection, Guard]:
        guards = zip(Protection, (self.address, self.port, self.in_use, self.path))
        return {protection: guard for protection, guard in guards if guard}


@dataclasses.dataclass(frozen=True)
class ProtectedType:
    """One type of resource."""

    name: str
    methods: tuple[GuardedMethod, ...]
    # None where Neutron has always checked policy, on it or on its parent, before we are asked.
    getter: Getter | None = None
    extension: str | None = None
    # How a lock holds one, in the ways that a lock's path lists and in those that it doesn't.
    path: tuple[Link, ...] = ()
    also_held: tuple[Link, ...] = ()
    # How a locked server's traffic depends on one beyond that.
    depended_on: tuple[Link, ...] = ()
    # Matches the API collections whose attributes a request can change. By default, its own.
    collections: str = ""
    # What else a finding may name as changed.
    other_attributes: Collection[str] = ()

    @property
    def held(self) -> tuple[Link, ...]:
        return self.path + self.also_held

    @property
    def links(self) -> tuple[Link, ...]:
        return self.held + self.depended_on
