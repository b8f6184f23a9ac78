"""Put the guards in front of the plugins that this Neutron runs.

Wrapping is needed because an error in a callback doesn't stop the other
subscribers: the DNS driver would delete its records all the same.
"""

from __future__ import annotations

from typing import Any

from neutron_lib.api import extensions
from neutron_lib.plugins import constants, directory
from oslo_policy import policy

from nova_port_lock.neutron import conf, upstream
from nova_port_lock.neutron.guards import (
    bindings,
    floating_ips,
    gate,
    networks,
    path_ports,
    port_forwardings,
    ports,
    qos,
    routers,
    security_groups,
    subnets,
    trunks,
    vips,
)
from nova_port_lock.neutron.guards.refusals import Guard
from nova_port_lock.patching import Call, Target, Wrapper

_Guards = dict[Target, Guard]

# (the plugin, the extension that it must have, guards, guards for path_protection)
_PLACES: list[tuple[str, str | None, _Guards, _Guards]] = [
    (constants.CORE, None, ports.GUARDS, path_ports.PATH_GUARDS),
    (constants.CORE, None, {}, networks.PATH_GUARDS),
    (constants.CORE, None, subnets.GUARDS, subnets.PATH_GUARDS),
    (constants.CORE, "binding-extended", bindings.GUARDS, {}),
    (constants.CORE, "security-group", {}, security_groups.PATH_GUARDS),
    (constants.CORE, "address-group", {}, security_groups.ADDRESS_GROUP_GUARDS),
    (constants.L3, None, floating_ips.GUARDS, floating_ips.PATH_GUARDS),
    (constants.L3, None, routers.GUARDS, routers.PATH_GUARDS),
    (constants.L3, "extraroute-atomic", {}, routers.ROUTE_GUARDS),
    (constants.L3, "external-gateway-multihoming", {}, routers.GATEWAY_GUARDS),
    (constants.PORTFORWARDING, None, {}, port_forwardings.PATH_GUARDS),
    (constants.QOS, None, {}, qos.PATH_GUARDS),
    ("trunk", None, trunks.GUARDS, {}),
]

# What the API lists as a lock's path, in this order.
PATH = (
    networks.NETWORK,
    subnets.SUBNET,
    routers.ROUTER,
    security_groups.GROUP,
    security_groups.ADDRESS_GROUP,
    *floating_ips.FLOATING_IPS,
    *port_forwardings.FORWARDINGS,
    routers.INTERFACE,
    routers.GATEWAY,
    networks.SERVING_PORT,
    vips.VIP,
)
# The filters for the locks that hold a resource.
FILTERS = {
    "network_id": networks.NETWORK,
    "router_id": routers.ROUTER,
    "security_group_id": security_groups.GROUP,
}


def _explain_denied_delete(settings: conf.LiveSettings) -> Wrapper:
    """Neutron 29's policy gives a member a bare 403 first. Say why, if we'd refuse too."""

    def wrapper(call: Call) -> Any:
        try:
            return call.proceed()
        except policy.PolicyNotAuthorized as error:
            denial = error
        # Outside the handler, or oslo.log would append the denial to our log line.
        port_id = upstream.port_being_deleted(call["state"])
        context, current = upstream.callers_context(None), settings.current
        if port_id and not gate.is_service(context, current):
            delete = Call({"context": context, "id": port_id}, call.proceed)
            if refusal := gate.find(ports.delete, delete, current):
                gate.judge(context, "delete", refusal, current, denied_by_policy=True)
        raise denial

    return wrapper


def install(settings: conf.LiveSettings) -> None:
    for name, extension, guards, path_guards in _PLACES:
        plugin = directory.get_plugin(name)
        if plugin is None or (
            extension and not extensions.is_extension_supported(plugin, extension)
        ):
            continue
        for target in {**guards, **path_guards}:
            action = target.name.partition("_")[0]
            check = gate.asking(action, guards.get(target), path_guards.get(target))
            target.wrap(plugin, gate.guarded(check, settings))
    upstream.ENFORCE_POLICY.wrap(upstream.PolicyHook, _explain_denied_delete(settings))
