"""A lock as the API shows it, and what one that is sent must meet beyond the API's definition."""

from __future__ import annotations

import re
from collections.abc import Sized

from neutron_lib.db import utils as db_utils

from nova_port_lock import api
from nova_port_lock.neutron import exceptions
from nova_port_lock.neutron.db import reads
from nova_port_lock.neutron.db.locks import StoredLock
from nova_port_lock.neutron.rest.fields import LONE_SURROGATE, timestamp
from nova_port_lock.neutron.upstream import Body

_UNSTORABLE = {
    "reason": LONE_SURROGATE,
    "project_id": re.compile(rf"\x00|{reads.UNSTORABLE.pattern}"),
}


def shown(lock: StoredLock, fields: list[str] | None = None) -> Body:
    body = lock._asdict() | {"device_id": lock.id, "created_at": timestamp(lock.created_at)}
    return dict(db_utils.resource_fields(body, fields))


def check_batch_size(locks: Sized) -> None:
    if len(locks) > api.MAX_BATCH:
        raise exceptions.InvalidPortLock(
            cause=f"{len(locks)} locks were sent, and the limit is {api.MAX_BATCH}"
        )


def check_storable(lock: Body) -> None:
    for field, unstorable in _UNSTORABLE.items():
        if unstorable.search(lock[field] or ""):
            raise exceptions.InvalidPortLock(cause=f"{field} has an invalid character")
