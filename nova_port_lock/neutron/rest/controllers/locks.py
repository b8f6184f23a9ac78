"""What /v2.0/port-locks needs beyond Neutron's generic controller."""

from typing import Any

import pecan

from nova_port_lock import api
from nova_port_lock.neutron import exceptions, upstream
from nova_port_lock.neutron.rest import fields as validation
from nova_port_lock.neutron.rest.controllers import bulk as bulk_controller
from nova_port_lock.neutron.rest.controllers import check as check_controller

# For an `index` that calls Neutron's handlers itself. Given one of those directly, pecan
# digs through its decorators at every request, which every lock and unlock would pay for.
_for_every_method = pecan.expose("json", content_type="application/json", generic=True)


def _by_method(**handlers: Any) -> Any:
    if pecan.request.method not in handlers:
        pecan.abort(405)
    return handlers[pecan.request.method]()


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
    @_for_every_method
    def index(self, *args: str, **query: Any) -> Any:
        return _by_method(GET=self.get, PUT=self.put, DELETE=self.delete)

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

    @_for_every_method
    def index(self, *args: str, **query: Any) -> Any:
        return _by_method(GET=self.get, POST=self.post)

    @upstream.expose()
    def _lookup(self, item: str, *remainder: str) -> Any:
        if item == "bulk" and remainder:
            found: Any = bulk_controller.BulkController(self.plugin), remainder
        elif item == "check" and not remainder:
            found = check_controller.CheckController(self.plugin.settings), ()
        elif remainder == ("path",):
            found = _PathController(self.plugin, item), ()
        else:
            return super()._lookup(item, *remainder)
        # Or Neutron's hooks would treat the request as one for the collection.
        pecan.request.context.update(resource=None, collection=None)
        return found

    def create(self, resources: list[dict[str, Any]]) -> Any:
        validation.check_batch_size(resources)
        # By now Neutron has filled a missing project with the caller's own,
        # which would make a lock that covers no port.
        body = pecan.request.json
        for item in body.get(api.COLLECTION, [body]):
            if not item.get(api.RESOURCE, item).keys() & {"project_id", "tenant_id"}:
                raise exceptions.InvalidPortLock(cause="project_id is required")
        for resource in resources:
            validation.check_storable(resource)
        return super().create(resources)
