"""The wire contract between the Nova half, the Neutron half and the CLI."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

ALIAS = "port-lock"
RESOURCE = "port_lock"
COLLECTION = "port_locks"
PATH = "/port-locks"

# The read-only attribute of a port.
LOCKED = "locked"
# A lock's attribute, and the query parameter that makes a delete conditional.
REVISION = "revision"

MAX_BATCH = 500
MAX_REASON = 255
LOCKED_BY = ("owner", "admin")
SERVICE_ROLE = "service"

# Values of NeutronError.type.
PORT_LOCKED = "PortLocked"
PORT_IN_USE = "PortInUseByServer"
LOCK_NOT_FOUND = "PortLockNotFound"
REVISION_CHANGED = "PortLockRevisionChanged"


class Lock(NamedTuple):
    """What Nova says about one locked server."""

    device_id: str
    project_id: str
    locked_by: str | None = None
    reason: str | None = None

    @classmethod
    def from_body(cls, body: Mapping[str, Any]) -> Lock:
        return cls(*(body[field] for field in cls._fields))
