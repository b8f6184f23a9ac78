"""The port-lock-depends-on extension: a filter on the list of locks. Internal."""

from neutron_lib.api import extensions

from nova_port_lock.neutron import depends_definition


class Port_lock_depends_on(extensions.APIExtensionDescriptor):
    api_definition = depends_definition
