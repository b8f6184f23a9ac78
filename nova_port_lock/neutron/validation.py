"""What a request to write locks must meet beyond the API's definition."""

import re
from collections.abc import Mapping, Sized
from typing import Any

from nova_port_lock import api
from nova_port_lock.neutron import database, exceptions

# A reason is stored as UTF-8 bytes, so it may hold anything but a lone surrogate.
_UNSTORABLE = {
    "reason": re.compile(r"[\ud800-\udfff]"),
    "project_id": database.UNSTORABLE,
}


def check_batch_size(locks: Sized) -> None:
    if len(locks) > api.MAX_BATCH:
        raise exceptions.InvalidPortLock(
            cause=f"{len(locks)} locks were sent, and the limit is {api.MAX_BATCH}"
        )


def check_storable(lock: Mapping[str, Any]) -> None:
    for field, unstorable in _UNSTORABLE.items():
        if unstorable.search(lock[field] or ""):
            raise exceptions.InvalidPortLock(cause=f"{field} has an invalid character")
