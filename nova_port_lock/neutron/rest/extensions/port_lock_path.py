"""A lock's path, and the filters for the locks that hold a resource."""

from neutron_lib.api import extensions

from nova_port_lock import api
from nova_port_lock.neutron.rest.fields import (
    FILTER_ONLY,
    Definition,
)


class Port_lock_path(extensions.APIExtensionDescriptor):
    api_definition = Definition(
        ALIAS=api.PATH_ALIAS,
        NAME="Port lock path",
        DESCRIPTION="Extends a server's lock to the networks, routers and rules that it needs.",
        UPDATED_TIMESTAMP="2026-12-25T00:00:00-00:00",
        RESOURCE_ATTRIBUTE_MAP={api.COLLECTION: dict.fromkeys(api.HOLDER_FILTERS, FILTER_ONLY)},
    )
