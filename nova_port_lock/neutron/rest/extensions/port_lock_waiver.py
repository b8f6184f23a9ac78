"""Waivers. Their controller checks the values."""

from neutron_lib import constants
from neutron_lib.api import converters, extensions

from nova_port_lock import api
from nova_port_lock.neutron.rest.controllers import records
from nova_port_lock.neutron.rest.fields import (
    FILTER_ONLY,
    FOR_POLICY,
    PRIMARY_KEY,
    PROJECT,
    READ_ONLY,
    SEARCHABLE,
    WRITTEN,
    Definition,
)
from nova_port_lock.neutron.upstream import PecanResourceExtension

_WAIVER = {
    "id": PRIMARY_KEY,
    "project_id": PROJECT,
    "tenant_id": PROJECT,
    "resource_type": {**WRITTEN, **SEARCHABLE},
    "resource_id": {**WRITTEN, **SEARCHABLE, "default": None},
    "allow": {**WRITTEN, "default": None},
    "user_id": {**WRITTEN, **SEARCHABLE, "default": constants.ATTR_NOT_SPECIFIED},
    "reason": WRITTEN,
    "expires_in": {**WRITTEN, "is_visible": False, "default": api.DEFAULT_WAIVER_SECONDS},
    "expires_at": {**READ_ONLY, "is_sort_key": True},
    "created_at": {**READ_ONLY, "is_sort_key": True},
    "created_by": FOR_POLICY,
    "granted_by": FOR_POLICY,
    # Only in the answer to a POST.
    "warning": READ_ONLY,
    "ended": {**FILTER_ONLY, "convert_to": converters.convert_to_boolean},
    "created_after": FILTER_ONLY,
    "created_before": FILTER_ONLY,
}


class Port_lock_waiver(extensions.APIExtensionDescriptor):
    api_definition = Definition(
        ALIAS=api.WAIVER_ALIAS,
        NAME="Port lock waiver",
        DESCRIPTION="Lets someone make a change that a server's lock would refuse, for a while.",
        UPDATED_TIMESTAMP="2026-12-26T00:00:00-00:00",
        RESOURCE_ATTRIBUTE_MAP={api.WAIVERS: _WAIVER},
    )

    @classmethod
    def get_pecan_resources(cls) -> list[PecanResourceExtension]:
        return records.served_as(api.WAIVERS, api.WAIVER)
