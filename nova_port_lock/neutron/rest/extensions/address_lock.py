"""The address-lock extension. Internal."""

from typing import Any

from neutron_lib.api import extensions
from neutron_lib.plugins import directory

from nova_port_lock import api
from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.address_locks import definition
from nova_port_lock.neutron.rest.controllers import records


class Address_lock(extensions.APIExtensionDescriptor):
    api_definition = definition

    @classmethod
    def get_pecan_resources(cls) -> list[Any]:
        plugin = directory.get_plugin(api.RESOURCE)
        controller = records.RecordsController(api.ADDRESS_LOCKS, api.ADDRESS_LOCK, plugin=plugin)
        return [upstream.PecanResourceExtension(api.ADDRESS_LOCKS, controller, plugin)]
