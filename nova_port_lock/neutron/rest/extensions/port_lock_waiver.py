"""The port-lock-waiver extension. Internal."""

from typing import Any

from neutron_lib.api import extensions
from neutron_lib.plugins import directory

from nova_port_lock import api
from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.rest.controllers import records
from nova_port_lock.neutron.waivers import definition


class Port_lock_waiver(extensions.APIExtensionDescriptor):
    api_definition = definition

    @classmethod
    def get_pecan_resources(cls) -> list[Any]:
        plugin = directory.get_plugin(api.RESOURCE)
        controller = records.RecordsController(api.WAIVERS, api.WAIVER, plugin=plugin)
        return [upstream.PecanResourceExtension(api.WAIVERS, controller, plugin)]
