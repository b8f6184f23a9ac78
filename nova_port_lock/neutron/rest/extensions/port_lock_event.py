"""The history."""

from neutron_lib.api import extensions

from nova_port_lock import api
from nova_port_lock.neutron.rest.controllers import records
from nova_port_lock.neutron.rest.fields import FILTER_ONLY, READ_ONLY, Definition
from nova_port_lock.neutron.upstream import PecanResourceExtension

_FILTER = {**READ_ONLY, "is_filter": True}
_PROJECT = {**_FILTER, "required_by_policy": True}
_EVENT = {
    "id": {**_FILTER, "primary_key": True},
    "project_id": _PROJECT,
    "tenant_id": _PROJECT,
    **dict.fromkeys(("outcome", "server", "resource_id", "user_id"), _FILTER),
    **dict.fromkeys(("type", "action", "resource_type", "attributes", "address_lock"), READ_ONLY),
    **dict.fromkeys(("user_agent", "request_id", "waiver"), READ_ONLY),
    **dict.fromkeys(("count", "first_at", "last_at"), READ_ONLY),
    "resource": FILTER_ONLY,
    "since": FILTER_ONLY,
}


class Port_lock_event(extensions.APIExtensionDescriptor):
    api_definition = Definition(
        ALIAS=api.EVENT_ALIAS,
        NAME="Port lock event",
        DESCRIPTION="The history of the requests that a lock refused, or let pass.",
        UPDATED_TIMESTAMP="2026-12-30T00:00:00-00:00",
        RESOURCE_ATTRIBUTE_MAP={api.EVENTS: _EVENT},
    )

    @classmethod
    def get_pecan_resources(cls) -> list[PecanResourceExtension]:
        return records.served_as(api.EVENTS, api.EVENT)
