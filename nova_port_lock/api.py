"""The wire contract between the Nova half, the Neutron half and their clients."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

__all__ = [
    "ALIAS",
    "AUDIT_LINE",
    "BULK_PAGE",
    "BULK_PATH",
    "COLLECTION",
    "COMPLETE_HEADER",
    "EXEMPTION_LINE",
    "EXEMPT_TAG",
    "HOLDER_FILTERS",
    "LOCKED",
    "LOCKED_BY",
    "LOCK_NOT_FOUND",
    "MAX_BATCH",
    "MAX_REASON",
    "PATH",
    "PATH_ALIAS",
    "PATH_LOCKED",
    "PORT_IN_USE",
    "PORT_LOCKED",
    "REFUSALS",
    "REFUSAL_LINE",
    "RESOURCE",
    "REVISION",
    "REVISION_CHANGED",
    "SERVICE_ROLE",
    "SETTINGS",
    "SETTINGS_PATH",
    "Lock",
]

ALIAS = "port-lock"
RESOURCE = "port_lock"
COLLECTION = "port_locks"
PATH = "/port-locks"

# The extension that adds a lock's path, and these filters for the locks that hold a resource.
PATH_ALIAS = "port-lock-path"
HOLDER_FILTERS = ("network_id", "router_id", "security_group_id")
EXEMPT_TAG = "lock-exempt"

# Where Neutron tells its version and its modes. Release 1.0 has no such route.
SETTINGS = "port_lock_settings"
SETTINGS_PATH = "/port-lock-settings"

# Many locks in one request. An older Neutron half answers 404 there.
BULK_PATH = f"{PATH}/bulk"
# A list from there is whole if it is shorter than this.
BULK_PAGE = 5000

# The read-only attribute of a port.
LOCKED = "locked"
# A lock's attribute, and the query parameter that makes a delete conditional.
REVISION = "revision"

# A list request with this header gets a 403, rather than a list that policy has cut short.
COMPLETE_HEADER = "X-Port-Lock-Complete"

MAX_BATCH = 500
MAX_REASON = 255
LOCKED_BY = ("owner", "admin")
SERVICE_ROLE = "service"

# Values of NeutronError.type.
PORT_LOCKED = "PortLocked"
PATH_LOCKED = "PathLocked"
PORT_IN_USE = "PortInUseByServer"
LOCK_NOT_FOUND = "PortLockNotFound"
REVISION_CHANGED = "PortLockRevisionChanged"
REFUSALS = (PORT_LOCKED, PATH_LOCKED, PORT_IN_USE)

# The words that start our log lines. A JSON object follows.
REFUSAL_LINE = "port_lock_refusal"
AUDIT_LINE = "port_lock_audit"
EXEMPTION_LINE = "port_lock_exempt"


class Lock(NamedTuple):
    """What Nova says about one locked server."""

    device_id: str
    project_id: str
    locked_by: str | None = None
    reason: str | None = None

    @classmethod
    def from_body(cls, body: Mapping[str, Any]) -> Lock:
        return cls(*(body[field] for field in cls._fields))
