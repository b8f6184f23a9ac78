"""What a guard is given: one call of a plugin, and who makes it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from neutron_lib.context import Context

from nova_port_lock.neutron import rules
from nova_port_lock.patching import Call

T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class Request:
    call: Call
    settings: rules.Settings
    # Whose waivers count. A service that acts for a server may name the user who asked it.
    user_id: str | None
    # The server that a service says it acts for. Its own lock is never in the way.
    acts_for: str | None = None
    # Whether the caller is a service, which only address locks and other servers' locks stop.
    by_service: bool = False
    _answers: dict[Hashable, Any] = dataclasses.field(default_factory=dict)

    def __getitem__(self, parameter: str) -> Any:
        return self.call[parameter]

    @property
    def context(self) -> Context:
        return self.call["context"]  # type: ignore[no-any-return]

    def once(self, read: Callable[..., T], *arguments: object) -> T:
        """read(context, *arguments), shared by all guards of this request."""
        # By repr: an id from a body that Neutron has yet to validate may be a list.
        key = read, repr(arguments)
        if key not in self._answers:
            self._answers[key] = read(self.context, *arguments)
        return self._answers[key]  # type: ignore[no-any-return]
