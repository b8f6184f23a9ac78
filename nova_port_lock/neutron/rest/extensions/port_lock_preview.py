"""The preview, and how much a lock really holds. Their routes are under the locks' own."""

from neutron_lib.api import extensions

from nova_port_lock import api
from nova_port_lock.neutron.rest.fields import READ_ONLY, Definition


class Port_lock_preview(extensions.APIExtensionDescriptor):
    api_definition = Definition(
        ALIAS=api.PREVIEW_ALIAS,
        NAME="Port lock preview",
        DESCRIPTION="Tells whether requests would be refused, and how much a lock really holds.",
        UPDATED_TIMESTAMP="2026-12-30T00:00:00-00:00",
        RESOURCE_ATTRIBUTE_MAP={api.COLLECTION: {api.PROTECTION: {**READ_ONLY, "is_filter": True}}},
    )
