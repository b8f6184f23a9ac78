"""May this caller make this change to this port? Pure functions over small values."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Iterable, Mapping, Set
from typing import Any

from oslo_utils import uuidutils

COMPUTE_PREFIX = "compute:"
DEVICE_ATTRIBUTES = frozenset({"device_id", "device_owner"})
# Their device_id is a container's, which Nova has never heard of.
_NOT_SERVERS = ("compute:kuryr", "compute:zun")


class Mode(enum.Enum):
    OFF = "off"
    AUDIT = "audit"
    ENFORCE = "enforce"


class TagPasses(enum.Enum):
    ALL = "all"
    OWNER = "owner"
    NONE = "none"


@dataclasses.dataclass(frozen=True)
class Settings:
    writable: frozenset[str]
    service_roles: frozenset[str]
    # The value of in_use_protection. Release 1.0 had no other mode, hence the name.
    mode: Mode
    path_mode: Mode = Mode.OFF
    port_mode: Mode = Mode.ENFORCE
    # None for all.
    enforced_projects: frozenset[str] | None = None
    tag_passes: TagPasses = TagPasses.ALL
    waiver_retention_days: int = 400

    def enforces(self, project_id: str | None) -> bool:
        """False for a project that gets `audit` wherever a mode says `enforce`."""
        projects = self.enforced_projects
        return projects is None or (project_id or "").lower() in projects

    @property
    def modes(self) -> dict[str, str]:
        """By the names of their options."""
        return {
            "in_use_protection": self.mode.value,
            "path_protection": self.path_mode.value,
            "port_protection": self.port_mode.value,
        }


@dataclasses.dataclass(frozen=True)
class Port:
    id: str
    project_id: str
    device_id: str
    device_owner: str
    # The locked server that it belongs to, itself or as a subport.
    locked_server: str | None = None
    # The locked server that its device_id would name after the request.
    next_locked_server: str | None = None
    # Whether it has an address lock, or carries the address of something that has one.
    has_locked_address: bool = False


class Verdict(enum.Enum):
    ALLOW = enum.auto()
    LOCKED = enum.auto()
    WOULD_BE_LOCKED = enum.auto()
    # To be refused or audited, unless Nova says that the server is gone.
    IN_USE = enum.auto()


def is_service(
    user_id: str | None, project_id: str | None, roles: Iterable[str], settings: Settings
) -> bool:
    """`roles` are those of the token and of the service token."""
    is_neutron_itself = not user_id and not project_id
    return is_neutron_itself or any(role.lower() in settings.service_roles for role in roles)


def is_compute_owner(device_owner: str) -> bool:
    """model.has_compute_owner is the same in SQL."""
    return device_owner.lower().startswith(COMPUTE_PREFIX)


def is_in_use(port: Port, settings: Settings) -> bool:
    return (
        settings.mode is not Mode.OFF
        and is_compute_owner(port.device_owner)
        and port.device_owner.lower() not in _NOT_SERVERS
        and uuidutils.is_uuid_like(port.device_id)
    )


def on_delete(port: Port, settings: Settings) -> Verdict:
    """Stays only because it was released."""
    if port.locked_server:
        return Verdict.LOCKED
    return Verdict.IN_USE if is_in_use(port, settings) else Verdict.ALLOW


def on_update(
    port: Port, request: Mapping[str, Any], changed: Set[str], settings: Settings
) -> Verdict:
    """`changed` names the attributes of `request` that differ from the port's."""
    if port.locked_server:
        return Verdict.LOCKED if changed - settings.writable else Verdict.ALLOW
    if port.next_locked_server and is_compute_owner(request.get("device_owner", port.device_owner)):
        return Verdict.WOULD_BE_LOCKED
    if changed & DEVICE_ATTRIBUTES and is_in_use(port, settings):
        return Verdict.IN_USE
    return Verdict.ALLOW


def moves_floating_ip(request: Mapping[str, Any], current: Mapping[str, str]) -> bool:
    """Would this update change the port, fixed address or router in `current`?"""
    # Neutron reads an empty update as "disassociate".
    return not request or any(request.get(name, value) != value for name, value in current.items())
