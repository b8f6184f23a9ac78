"""What a guard can find in a request's way. The gate decides what comes of it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import NamedTuple, Optional, Union

from nova_port_lock.neutron import rules
from nova_port_lock.patching import Call


class Resource(NamedTuple):
    # As Neutron names it in a request's body, such as security_group.
    type: str
    # None for one that is yet to be created.
    id: str | None


class Tag(NamedTuple):
    """Where the tag lock-exempt would let the request through, and whether it is there."""

    on: Resource
    is_set: bool


@dataclasses.dataclass(frozen=True)
class Locked:
    """A locked port is in the way."""

    resource: Resource
    # None for a port that the request would make a locked one.
    port: str | None
    server: str
    # Completes "Port P belongs to locked server S, so ...".
    consequence: str = ""
    # Whether the caller would have to detach the port after the unlock.
    needs_detach: bool = False
    tag: Tag | None = None


@dataclasses.dataclass(frozen=True)
class InUse:
    """The port names a server. Nova has yet to be asked whether that exists."""

    resource: Resource
    port: rules.Port
    tag: Tag


@dataclasses.dataclass(frozen=True)
class OnPath:
    """The resource is on the path of a locked port."""

    resource: Resource
    port: str
    server: str
    # Completes "Router R is on the path of locked server S, so ...".
    consequence: str
    tag: Tag
    # How many locks hold it. That reads all of their ports, so only a refusal asks.
    count_locks: Callable[[], int]


Refusal = Union[Locked, InUse, OnPath]
Guard = Callable[[Call, rules.Settings], Optional[Refusal]]


def if_locked(resource: Resource, port: rules.Port | None, consequence: str) -> Locked | None:
    if port and port.locked_server:
        return Locked(resource, port.id, port.locked_server, consequence)
    return None
