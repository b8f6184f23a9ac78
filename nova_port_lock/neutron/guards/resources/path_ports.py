"""The other ports on a path, Neutron's own and VIPs, can't be disabled, readdressed or deleted."""

from __future__ import annotations

from collections.abc import Iterator

from neutron_lib import constants

from nova_port_lock.neutron.conf import DEVICE_ATTRIBUTES
from nova_port_lock.neutron.guards import updates
from nova_port_lock.neutron.guards.findings import Finding, Resource
from nova_port_lock.neutron.guards.links import Link
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import (
    floating_ips,
    locked_ports,
    networks,
    routing,
    vips,
)
from nova_port_lock.neutron.upstream import Body

NEUTRONS_OWN = (*routing.INTERFACES, *routing.GATEWAYS, networks.SERVING_PORT)

# By the last two, OVN makes a port another type than the virtual one that a VIP needs.
_IDENTITY = frozenset({"fixed_ips", *DEVICE_ATTRIBUTES, "binding:profile", "binding:vnic_type"})
# A VIP port carries no traffic itself, so these do nothing there.
_WIRING = frozenset(
    {"admin_state_up", "mac_address", "port_security_enabled", "security_groups", "qos_policy_id"}
    | {"binding:host_id"}
)


def _links(request: Request, port_id: str) -> tuple[Link, ...]:
    """Those that could hold a port of its kind. Most ports are a server's, and have none."""
    port = locked_ports.row(request, port_id) if request.is_for_a_port else None
    if port is None or (port.device_id and port.has_compute_owner):
        return ()
    if not port.device_owner.startswith(constants.DEVICE_OWNER_NETWORK_PREFIX):
        # Nova unbinds a port before it deletes it, which doesn't make it anyone's VIP.
        return () if port.device_id.lower() == request.acts_for else (vips.VIP,)
    if request.acts_for:
        return ()
    if port.device_owner == constants.DEVICE_OWNER_FLOATINGIP:
        return floating_ips.OWN_PORTS
    # With no device, a port that merely has such an owner can be a VIP too.
    return NEUTRONS_OWN if port.device_id else (*NEUTRONS_OWN, vips.SHARED_VIP)


def update(request: Request) -> Iterator[Finding]:
    body: Body = request["port"]["port"]
    judged = body.keys() & (_IDENTITY | _WIRING)
    if body.get("admin_state_up") is True:
        judged.remove("admin_state_up")
    if links := _links(request, request["id"]) if judged else ():
        if links == (vips.VIP,):
            judged &= _IDENTITY
        port = Resource("port", request["id"])
        harmless = body.keys() - judged
        yield from updates.if_held_and_changed(
            request, port, links, body, harmless, locked_ports.get
        )


def delete(request: Request) -> Iterator[Finding]:
    if links := _links(request, request["id"]):
        yield from updates.if_held(request, Resource("port", request["id"]), links)
