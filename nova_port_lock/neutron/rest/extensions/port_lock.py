"""The locks, a port's `locked`, and the settings."""

import uuid

from neutron_lib.api import converters, extensions
from neutron_lib.db.constants import PROJECT_ID_FIELD_SIZE
from neutron_lib.plugins import directory
from oslo_utils import uuidutils

from nova_port_lock import api
from nova_port_lock.neutron.rest.controllers import locks, settings
from nova_port_lock.neutron.rest.fields import (
    FILTER_ONLY,
    PRIMARY_KEY,
    PROJECT,
    READ_ONLY,
    SEARCHABLE,
    WRITTEN,
    Definition,
)
from nova_port_lock.neutron.upstream import PecanResourceExtension


def _canonical_uuid(value: str) -> str:
    """The id as Nova writes it in a port's device_id. The validator rejects the rest."""
    return str(uuid.UUID(value)) if uuidutils.is_uuid_like(value) else value


_SEARCHED = {**WRITTEN, **SEARCHABLE}
_PROJECT = {**PROJECT, "validate": {"type:not_empty_string": PROJECT_ID_FIELD_SIZE}}
_BOOLEAN = {"is_filter": True, "convert_to": converters.convert_to_boolean}
_LOCK = {
    "id": PRIMARY_KEY,
    "device_id": {**_SEARCHED, "convert_to": _canonical_uuid, "validate": {"type:uuid": None}},
    "project_id": _PROJECT,
    "tenant_id": _PROJECT,
    "locked_by": {
        **_SEARCHED,
        "default": None,
        "validate": {"type:values": [*api.LOCKED_BY, None]},
    },
    "reason": {**_SEARCHED, "default": None, "validate": {"type:string_or_none": api.MAX_REASON}},
    "created_at": {**READ_ONLY, "is_sort_key": True},
    api.REVISION: {**READ_ONLY, "is_filter": True},
    api.FOREIGN_PORTS: {**FILTER_ONLY, **_BOOLEAN},
}


class Port_lock(extensions.APIExtensionDescriptor):
    api_definition = Definition(
        ALIAS=api.ALIAS,
        NAME="Port lock",
        DESCRIPTION="Protects the ports of locked servers.",
        UPDATED_TIMESTAMP="2026-12-25T00:00:00-00:00",
        RESOURCE_ATTRIBUTE_MAP={api.COLLECTION: _LOCK, "ports": {api.LOCKED: READ_ONLY | _BOOLEAN}},
        REQUIRED_EXTENSIONS=(),
    )

    @classmethod
    def get_pecan_resources(cls) -> list[PecanResourceExtension]:
        plugin = directory.get_plugin(api.RESOURCE)
        # All plugins are loaded by now, and no request is served yet. Doing it
        # here also means that there is never a lock API without its guards.
        plugin.start_guarding()
        controllers = {
            api.COLLECTION: locks.LocksController(api.COLLECTION, api.RESOURCE, plugin=plugin),
            api.SETTINGS: settings.SettingsController(plugin, plugin.settings),
        }
        return [PecanResourceExtension(*each, plugin) for each in controllers.items()]
