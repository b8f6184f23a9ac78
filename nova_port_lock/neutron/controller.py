"""What /v2.0/port-locks needs beyond Neutron's generic controller."""

import re
from typing import Any

import pecan

from nova_port_lock import api
from nova_port_lock.neutron import database, exceptions, upstream

# A reason is stored as UTF-8 bytes, so it may hold anything but a lone surrogate.
_UNSTORABLE = {
    "reason": re.compile(r"[\ud800-\udfff]"),
    "project_id": database.UNSTORABLE,
}


class _PathController:
    def __init__(self, plugin: Any, server_id: str) -> None:
        self._plugin = plugin
        self._server_id = server_id

    @upstream.expose()
    def index(self, **query: str) -> dict[str, Any]:
        if pecan.request.method != "GET":
            pecan.abort(405)
        return {"path": self._plugin.get_path(upstream.callers_context(None), self._server_id)}


class _LockController(upstream.ItemController):
    def plugin_updater(self, *args: Any) -> None:
        pecan.abort(405)

    def plugin_deleter(self, context: Any, id: str) -> None:
        # A condition that we ignored would make the delete unconditional.
        conditions = pecan.request.GET
        if "If-Match" in pecan.request.headers or list(conditions) not in ([], [api.REVISION]):
            raise exceptions.InvalidPortLock(cause="the only condition of a delete is ?revision=")
        self.plugin.delete_port_lock(context, id, conditions.get(api.REVISION))


class LocksController(upstream.CollectionsController):
    item_controller_class = _LockController

    @upstream.expose()
    def _lookup(self, item: str, *remainder: str) -> Any:
        if remainder != ("path",):
            return super()._lookup(item, *remainder)
        # Or Neutron's hooks would take the answer for a list of locks.
        pecan.request.context.update(resource=None, collection=None)
        return _PathController(self.plugin, item), ()

    def create(self, resources: list[dict[str, Any]]) -> Any:
        if len(resources) > api.MAX_BATCH:
            raise exceptions.InvalidPortLock(
                cause=f"{len(resources)} locks were sent, and the limit is {api.MAX_BATCH}"
            )
        # By now Neutron has filled a missing project with the caller's own,
        # which would make a lock that covers no port.
        body = pecan.request.json
        for item in body.get(api.COLLECTION, [body]):
            if not item.get(api.RESOURCE, item).keys() & {"project_id", "tenant_id"}:
                raise exceptions.InvalidPortLock(cause="project_id is required")
        for resource in resources:
            for field, unstorable in _UNSTORABLE.items():
                if unstorable.search(resource[field] or ""):
                    raise exceptions.InvalidPortLock(cause=f"{field} has an invalid character")
        return super().create(resources)
