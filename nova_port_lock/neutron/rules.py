"""May this caller make this change to this port? Pure functions over small values."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Iterable, Mapping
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
    path_mode: Mode = Mode.ENFORCE
    port_mode: Mode = Mode.ENFORCE
    # None for all.
    enforced_projects: frozenset[str] | None = None
    tag_passes: TagPasses = TagPasses.OWNER
    waiver_retention_days: int = 400

    def enforces(self, project_id: str | None) -> bool:
        """False for a project that gets `audit` wherever a mode says `enforce`."""
        projects = self.enforced_projects
        return projects is None or plain_id(project_id or "") in projects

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


def plain_id(project_id: str) -> str:
    """As Keystone spells a UUID."""
    return project_id.lower().replace("-", "")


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


def moves_floating_ip(request: Mapping[str, Any], current: Mapping[str, str]) -> bool:
    """Would this update change the port, fixed address or router in `current`?"""
    # Neutron reads an empty update as "disassociate".
    return not request or any(request.get(name, value) != value for name, value in current.items())
