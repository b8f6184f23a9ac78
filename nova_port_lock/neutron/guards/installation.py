"""Put the guards in front of the plugins that this Neutron runs.

Wrapping is needed because an error in a callback doesn't stop the other
subscribers: the DNS driver would delete its records all the same.
"""

from __future__ import annotations

from typing import Any

from neutron_lib.api import extensions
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
    prefetch,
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

# (the extension that the plugin must have, guards, guards for path_protection)
_PLACES: list[tuple[str | None, _Guards, _Guards]] = [
    (None, ports.GUARDS, path_ports.PATH_GUARDS),
    (None, {}, networks.PATH_GUARDS),
    (None, subnets.GUARDS, subnets.PATH_GUARDS),
    ("binding-extended", bindings.GUARDS, {}),
    ("security-group", {}, security_groups.PATH_GUARDS),
    ("address-group", {}, security_groups.ADDRESS_GROUP_GUARDS),
    (None, floating_ips.GUARDS, floating_ips.PATH_GUARDS),
    (None, routers.GUARDS, routers.PATH_GUARDS),
    ("extraroute-atomic", {}, routers.ROUTE_GUARDS),
    ("external-gateway-multihoming", {}, routers.GATEWAY_GUARDS),
    (None, {}, port_forwardings.PATH_GUARDS),
    (None, {}, qos.PATH_GUARDS),
    (None, trunks.GUARDS, {}),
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
    for extension, guards, path_guards in _PLACES:
        for target in {**guards, **path_guards}:
            plugin = upstream.find_owner(target)
            if plugin and (not extension or extensions.is_extension_supported(plugin, extension)):
                action = target.name.partition("_")[0]
                check = gate.asking(action, guards.get(target), path_guards.get(target))
                target.wrap(plugin, gate.guarded(check, settings))
    for target, wrapper in (
        (upstream.ENFORCE_POLICY, _explain_denied_delete(settings)),
        (upstream.FETCH_FOR_POLICY, prefetch.in_pecan(settings)),
        (upstream.FETCH_IN_OLDER_CONTROLLER, prefetch.in_older_controller(settings)),
    ):
        target.wrap(upstream.find_owner(target), wrapper)
