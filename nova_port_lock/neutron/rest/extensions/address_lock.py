"""Address locks. Their controller checks the values."""

from neutron_lib.api import extensions

from nova_port_lock import api
from nova_port_lock.neutron.rest.controllers import records
from nova_port_lock.neutron.rest.fields import (
    FOR_POLICY,
    PRIMARY_KEY,
    PROJECT,
    READ_ONLY,
    WRITTEN,
    Definition,
)
from nova_port_lock.neutron.upstream import PecanResourceExtension

_ADDRESS_LOCK = {
    "id": PRIMARY_KEY,
    "project_id": PROJECT,
    "tenant_id": PROJECT,
    "resource_type": {**WRITTEN, "is_filter": True},
    "resource_id": {**WRITTEN, "is_filter": True},
    "reason": {**WRITTEN, "default": None},
    "locked_by": FOR_POLICY,
    "created_by": FOR_POLICY,
    "created_at": {**READ_ONLY, "is_sort_key": True},
}


class Address_lock(extensions.APIExtensionDescriptor):
    api_definition = Definition(
        ALIAS=api.ADDRESS_LOCK_ALIAS,
        NAME="Address lock",
        DESCRIPTION="Keeps the address of a floating IP, a port or a gateway from being released.",
        UPDATED_TIMESTAMP="2026-12-26T00:00:00-00:00",
        RESOURCE_ATTRIBUTE_MAP={api.ADDRESS_LOCKS: _ADDRESS_LOCK},
    )

    @classmethod
    def get_pecan_resources(cls) -> list[PecanResourceExtension]:
        return records.served_as(api.ADDRESS_LOCKS, api.ADDRESS_LOCK)
