"""What Neutron's hooks would have sent for the same locks, so that consumers see no difference."""

from __future__ import annotations

import types
from collections.abc import Iterable, Sequence
from typing import Any

from neutron_lib import rpc
from neutron_lib.db import utils as db_utils

from nova_port_lock import api

_Body = dict[str, Any]


class Notifier:
    def __init__(self, context: Any) -> None:
        self._notifier = rpc.get_notifier("network")
        # oslo.messaging asks for this copy at each message, and making it checks policy.
        redacted = context.redacted_copy()
        self._context = types.SimpleNamespace(redacted_copy=lambda: redacted)

    def _send(self, event: str, payload: _Body) -> None:
        self._notifier.info(self._context, f"{api.RESOURCE}.{event}", payload)

    def creating(self, wanted: Sequence[_Body]) -> None:
        self._send("create.start", {api.COLLECTION: wanted})

    def created(self, locks: Iterable[_Body]) -> None:
        bodies = [db_utils.resource_fields(lock, None) for lock in locks]
        self._send("create.end", {api.COLLECTION: bodies})

    def deleted(self, locks: Iterable[_Body]) -> None:
        for lock in locks:
            named = {f"{api.RESOURCE}_id": lock["id"]}
            self._send("delete.start", named)
            self._send("delete.end", {api.RESOURCE: db_utils.resource_fields(lock, None), **named})
