"""The port-lock-path extension. Its route is part of the locks' own controller."""

from neutron_lib.api import extensions

from nova_port_lock.neutron import path_definition


class Port_lock_path(extensions.APIExtensionDescriptor):
    api_definition = path_definition
