"""The port-lock extension. Neutron derives the class's name from the file's."""

from typing import Any

from neutron_lib.api import extensions
from neutron_lib.plugins import directory

from nova_port_lock import api
from nova_port_lock.neutron import definition, upstream
from nova_port_lock.neutron.rest.controllers import locks as controller
from nova_port_lock.neutron.rest.controllers import settings as settings_controller


class Port_lock(extensions.APIExtensionDescriptor):
    api_definition = definition

    @classmethod
    def get_pecan_resources(cls) -> list[Any]:
        plugin = directory.get_plugin(api.RESOURCE)
        # All plugins are loaded by now, and no request is served yet. Doing it
        # here also means that there is never a lock API without its guards.
        plugin.start_guarding()
        locks = controller.LocksController(api.COLLECTION, api.RESOURCE, plugin=plugin)
        settings = settings_controller.SettingsController(plugin, plugin.settings)
        return [
            upstream.PecanResourceExtension(api.COLLECTION, locks, plugin),
            upstream.PecanResourceExtension(api.SETTINGS, settings, plugin),
        ]
