"""What a request to write locks must meet beyond the API's definition."""

import re
from collections.abc import Mapping, Sized
from typing import Any

from nova_port_lock import api
from nova_port_lock.neutron import exceptions
from nova_port_lock.neutron.db import reads as database

# A reason is stored as UTF-8 bytes, so it may hold anything but a lone surrogate.
LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")
# Keystone's ids are hexadecimal by default, but a directory behind it may give users any text.
IDENTIFIER = re.compile(r"(?!\s)[^\x00-\x1f\x7f\ud800-\udfff\U00010000-\U0010ffff]{1,255}(?<!\s)")
_UNSTORABLE = {
    "reason": LONE_SURROGATE,
    "project_id": re.compile(rf"\x00|{database.UNSTORABLE.pattern}"),
}
# A full batch in which every character is an escaped pair of surrogates is under this.
_MAX_BYTES = 4 * 2**20


def check_batch_size(locks: Sized) -> None:
    if len(locks) > api.MAX_BATCH:
        raise exceptions.InvalidPortLock(
            cause=f"{len(locks)} locks were sent, and the limit is {api.MAX_BATCH}"
        )


def check_storable(lock: Mapping[str, Any]) -> None:
    for field, unstorable in _UNSTORABLE.items():
        if unstorable.search(lock[field] or ""):
            raise exceptions.InvalidPortLock(cause=f"{field} has an invalid character")


def check_body_length(length: int) -> None:
    if length > _MAX_BYTES:
        raise exceptions.InvalidPortLock(
            cause=f"the body has {length} bytes, and the limit is {_MAX_BYTES}"
        )


def check_field_lengths(item: Mapping[str, Any]) -> None:
    for field, value in item.items():
        if isinstance(value, str) and len(value) > api.MAX_REASON:
            raise exceptions.InvalidPortLock(
                cause=f"{field} is longer than {api.MAX_REASON} characters"
            )
