"""The controller for waivers, address locks and events, none of which can be changed."""

from __future__ import annotations

from collections.abc import Iterator

import pecan
from neutron_lib.context import Context
from neutron_lib.plugins import directory

from nova_port_lock import api
from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.exceptions import InvalidField
from nova_port_lock.neutron.upstream import Body


class _RecordController(upstream.ItemController):
    def plugin_updater(self, *args: object) -> None:
        pecan.abort(405)

    def plugin_deleter(self, *args: object) -> None:
        getattr(self.plugin, f"delete_{self.resource}", self.plugin_updater)(*args)


class _RecordsController(upstream.CollectionsController):
    item_controller_class = _RecordController

    def plugin_lister(self, context: Context, **query: object) -> object:
        """List one page at most. Neutron's helper then adds the link to the next."""
        helper = pecan.request.context["pagination_helper"]
        helper.limit = min(helper.limit or api.MAX_PAGE, api.MAX_PAGE)
        helper.marker = pecan.request.GET.get("marker")
        helper.update_args(query)
        return getattr(self.plugin, f"get_{self.collection}")(context, **query)

    def create(self, resources: list[Body]) -> object:
        if not hasattr(self.plugin, f"create_{self.resource}"):
            pecan.abort(405)
        if len(resources) > api.MAX_RECORDS:
            raise InvalidField(self.collection, f"it may have {api.MAX_RECORDS} items at most")
        if any(names_a_project(self.collection, self.resource)):
            raise InvalidField("project_id", "it is read-only, and comes from the resource")
        return super().create(resources)


def names_a_project(collection: str, resource: str) -> Iterator[bool]:
    """For each item of a POST as it was sent, before Neutron filled in the caller's project."""
    body = pecan.request.json
    for item in body.get(collection, [body]):
        yield bool(item.get(resource, item).keys() & {"project_id", "tenant_id"})


def served_as(collection: str, resource: str) -> list[upstream.PecanResourceExtension]:
    plugin = directory.get_plugin(api.RESOURCE)
    controller = _RecordsController(collection, resource, plugin=plugin)
    return [upstream.PecanResourceExtension(collection, controller, plugin)]
