"""The routers on a path, and what lies between them.

A locked port holds each router on its subnets, with that interface and the gateways. Where a
held router's route leads to another router's interface, that router is held too.
"""

from __future__ import annotations

from neutron_lib import constants

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.guards.links import PORT, WHICH, Link

_routers, _subnets, _networks = upstream.routers, upstream.subnets, upstream.networks
_interface, _gateway = map(upstream.router_ports.alias, ("interface", "gateway"))
_ours, _theirs = map(upstream.addresses.alias, ("locked_address", "router_address"))
_has_address = _interface.c.port_id == _theirs.c.port_id
_of_router = _routers.c.id == _interface.c.router_id

_FIRST = Link.of(
    "router",
    _routers,
    _ours.c.port_id == PORT.c.id,
    _theirs.c.subnet_id == _ours.c.subnet_id,
    _has_address,
    _interface.c.port_type != constants.DEVICE_OWNER_ROUTER_GW,
    _of_router,
)
# A router, through the port by which a hop leaves or enters it.
_BY_PORT = Link.of("router", _routers, _of_router, hop=[_interface.c.port_id])

ROUTERS = (_FIRST, Link.of("router", _routers, hop=[_routers.c.id]))
TRANSIT_SUBNET = Link.of("subnet", _subnets, hop=[_subnets.c.id])
TRANSIT_NETWORK = Link.of("network", _networks, hop=[_networks.c.id])
INTERFACES = tuple(link.to("port", _interface.c.port_id) for link in (_FIRST, _BY_PORT))
GATEWAYS = tuple(
    link.to(
        "port",
        _gateway.c.port_id,
        _gateway.c.router_id == link.id,
        _gateway.c.port_type == constants.DEVICE_OWNER_ROUTER_GW,
    )
    for link in ROUTERS
)

_BY_SUBNET = Link.of(
    "router", _routers, _of_router, _has_address, hop=[_interface.c.port_id, _theirs.c.subnet_id]
)
# A router that is held through the interface WHICH, by each way to name that.
# In the order in which Neutron looks at a request to remove an interface.
THROUGH_INTERFACE = {
    key: tuple(link.to("router", link.id, column == WHICH) for link in (_FIRST, beyond))
    for key, column, beyond in (
        ("port_id", _interface.c.port_id, _BY_PORT),
        ("subnet_id", _theirs.c.subnet_id, _BY_SUBNET),
    )
}
