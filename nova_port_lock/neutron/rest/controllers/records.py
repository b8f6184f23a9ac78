"""The controller for waivers and address locks, which are made and ended, but never changed."""

from __future__ import annotations

from collections.abc import Iterator

import pecan
from neutron_lib.plugins import directory

from nova_port_lock import api
from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.exceptions import InvalidField
from nova_port_lock.neutron.upstream import Body


class _RecordController(upstream.ItemController):
    def plugin_updater(self, *args: object) -> None:
        pecan.abort(405)


class _RecordsController(upstream.CollectionsController):
    item_controller_class = _RecordController

    def create(self, resources: list[Body]) -> object:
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
