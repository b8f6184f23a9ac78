"""What a guard is given: one call of a plugin, and who makes it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

from neutron_lib.context import Context

from nova_port_lock.neutron.conf import Settings
from nova_port_lock.neutron.guards.findings import Holders
from nova_port_lock.neutron.guards.holders import LinkedHolders
from nova_port_lock.neutron.guards.links import Link

T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class Request:
    context: Context
    # Those of the plugin's method, by name.
    arguments: Mapping[str, Any]
    settings: Settings
    # Whose waivers count. A service may name the user who asked it.
    user_id: str | None
    # Whether it is for a port itself. Neutron also changes its own ports in the course of
    # other work, such as moving an agent.
    is_for_a_port: bool = False
    by_service: bool = False
    # The server that a service says it acts for. Its own lock is never in the way.
    acts_for: str | None = None
    answers: dict[Hashable, Any] = dataclasses.field(default_factory=dict)

    def __getitem__(self, parameter: str) -> Any:
        return self.arguments[parameter]

    def once(self, read: Callable[..., T], *arguments: object) -> T:
        """read(context, *arguments), shared by all guards of this request."""
        # An id from a body that Neutron has yet to validate may be a list.
        key = (
            read,
            *(repr(each) if isinstance(each, (list, dict, set)) else each for each in arguments),
        )
        if key not in self.answers:
            self.answers[key] = read(self.context, *arguments)
        answer: T = self.answers[key]
        return answer

    def holders(self, links: tuple[Link, ...], id_: object, which: object = None) -> Holders | None:
        """The locks that hold a resource by any of these links, if there are any."""
        holders = LinkedHolders(self.context, links, id_, which)
        return holders if holders.first(()) else None
