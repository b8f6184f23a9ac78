"""The filter for the locks whose traffic depends on a resource."""

from neutron_lib.api import extensions

from nova_port_lock import api
from nova_port_lock.neutron.rest.fields import (
    FILTER_ONLY,
    Definition,
)


class Port_lock_depends_on(extensions.APIExtensionDescriptor):
    api_definition = Definition(
        ALIAS=api.DEPENDS_ALIAS,
        NAME="Port lock dependencies",
        DESCRIPTION="Finds the locked servers that depend on a resource, whoever owns it.",
        UPDATED_TIMESTAMP="2026-12-26T00:00:00-00:00",
        RESOURCE_ATTRIBUTE_MAP={api.COLLECTION: {api.DEPENDS_ON: FILTER_ONLY}},
    )
