"""Put the guards in front of the plugins that this Neutron runs.

Wrapping is needed because an error in a callback doesn't stop the other
subscribers: the DNS driver would delete its records all the same.
"""

from neutron_lib.api import extensions
from neutron_lib.api.definitions import portbindings_extended
from neutron_lib.plugins import constants, directory

from nova_port_lock.neutron import conf, upstream
from nova_port_lock.neutron.guards import gate, ports, side_doors


def install(settings: conf.LiveSettings) -> None:
    core = directory.get_plugin()
    has_bindings = extensions.is_extension_supported(core, portbindings_extended.ALIAS)
    for plugin, checks in (
        (core, ports.CHECKS),
        (core, side_doors.SUBNETS),
        (core if has_bindings else None, side_doors.BINDINGS),
        (directory.get_plugin(constants.L3), side_doors.L3),
        (directory.get_plugin("trunk"), side_doors.TRUNKS),
    ):
        if plugin is not None:
            for target, check in checks.items():
                target.wrap(plugin, gate.guarded(check, settings))
    upstream.ENFORCE_POLICY.wrap(upstream.PolicyHook, ports.explain_denied_delete(settings))
