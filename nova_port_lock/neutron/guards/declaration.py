"""How a resource's file says what it protects.

What is wrapped, what a path lists, the filters, the names that a waiver may allow and the 404
for a stranger all derive from these.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection, Iterable

from neutron_lib.context import Context
from neutron_lib.plugins import directory

from nova_port_lock.neutron.guards.findings import Finding, Protection
from nova_port_lock.neutron.guards.links import Link
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.upstream import Body, Getter, find_owner
from nova_port_lock.patching import Target

Guard = Callable[[Request], Iterable[Finding]]


@dataclasses.dataclass(frozen=True)
class Operation:
    """The call of a plugin's method that Neutron makes of a request."""

    plugin: object
    handler: str
    # Those after the context.
    arguments: tuple[object, ...]
    keywords: Body
    # The resource in the path, as it is now. Empty for a create.
    current: Body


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
    # For the preview, where Neutron reaches this through a method of another name: the arguments
    # that such a call would give it, or None. Otherwise Neutron's own routing leads here.
    indirect: Callable[[Operation], Body | None] | None = None

    @property
    def action(self) -> str:
        return self.target.name.partition("_")[0]

    def arguments_for(self, operation: Operation, context: Context) -> Body | None:
        """The arguments, by name, with which the operation would call this method, if it would."""
        if operation.handler != self.target.name and not self.indirect:
            return None
        # Not `is`: either may be a weak proxy.
        if operation.plugin != find_owner(self.target):
            return None
        if self.indirect:
            return self.indirect(operation)
        signature = self.target.check(operation.plugin)
        return signature.bind(context, *operation.arguments, **operation.keywords).arguments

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
    # The type of the plugin that brings its tables, if not every Neutron has them.
    plugin: str | None = None
    # How a lock holds one, in the ways that a lock's path lists and in those that it doesn't.
    path: tuple[Link, ...] = ()
    also_held: tuple[Link, ...] = ()
    # Where it counts as part of the port, and so port_protection holds it, whoever owns it.
    with_port: tuple[Link, ...] = ()
    # How a locked server's traffic depends on one beyond that.
    depended_on: tuple[Link, ...] = ()
    # Matches the API collections whose attributes a request can change. By default, its own.
    collections: str = ""
    # What else a finding may name as changed.
    other_attributes: Collection[str] = ()

    @property
    def has_tables(self) -> bool:
        return not self.plugin or directory.get_plugin(self.plugin) is not None

    @property
    def held(self) -> tuple[Link, ...]:
        return self.path + self.also_held

    @property
    def links(self) -> tuple[Link, ...]:
        return tuple(dict.fromkeys(self.held + self.with_port + self.depended_on))
