"""The routers on a path, and what lies between them.

A locked port holds each router on its subnets, with that interface and the gateways. Where a
held router's route leads to another router's interface, that router is held too.
"""

from __future__ import annotations

import sqlalchemy as sa
from neutron_lib import constants

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.guards.links import PORT, Chain, Link

# How many routers beyond the first are held.
DEPTH = 4

_GATEWAY = constants.DEVICE_OWNER_ROUTER_GW
_routers, _routes = upstream.routers, upstream.routes
_previous, _next = (_routers.alias(name) for name in ("previous_router", "next_router"))
_interface, _exit, _gateway = map(upstream.router_ports.alias, ("interface", "way_out", "gateway"))
_ours, _theirs, _at_exit = map(
    upstream.addresses.alias, ("locked_address", "router_address", "exit_address")
)
_an_interface = (_interface.c.port_id == _theirs.c.port_id, _interface.c.port_type != _GATEWAY)

_FIRST = Link.of(
    "router",
    _routers,
    _ours.c.port_id == PORT.c.id,
    _theirs.c.subnet_id == _ours.c.subnet_id,
    *_an_interface,
    _routers.c.id == _interface.c.router_id,
)
_ROUTES = Chain(
    _FIRST,
    _previous,
    _next,
    [
        _routes.c.router_id == _previous.c.id,
        _exit.c.router_id == _previous.c.id,
        _at_exit.c.port_id == _exit.c.port_id,
        _theirs.c.subnet_id == _at_exit.c.subnet_id,
        _theirs.c.ip_address == _routes.c.nexthop,
        *_an_interface,
        _next.c.id == _interface.c.router_id,
        _next.c.id != _previous.c.id,
    ],
    DEPTH,
)
_LEAVING = _ROUTES.link("router", _previous)

ROUTERS = (_FIRST, _ROUTES.link("router", _next))
TRANSIT_SUBNET = _ROUTES.link(
    "subnet", upstream.subnets, upstream.subnets.c.id == _theirs.c.subnet_id
)
TRANSIT_NETWORK = _ROUTES.link(
    "network", upstream.networks, upstream.networks.c.id == _theirs.c.network_id
)
INTERFACES = (
    *(link.to("port", _interface.c.port_id) for link in ROUTERS),
    _LEAVING.to("port", _exit.c.port_id),
)
GATEWAYS = tuple(
    link.to(
        "port",
        _gateway.c.port_id,
        _gateway.c.router_id == link.id,
        _gateway.c.port_type == _GATEWAY,
    )
    for link in ROUTERS
)


def _through(entry: sa.ColumnElement[str], exit_: sa.ColumnElement[str]) -> tuple[Link, ...]:
    which: sa.BindParameter[str] = sa.bindparam("which")
    return (
        *(link.to("router", link.id, entry == which) for link in ROUTERS),
        _LEAVING.to("router", _LEAVING.id, exit_ == which),
    )


# A router that is held through the interface `which`, by each way to name that.
# In the order in which Neutron looks at a request to remove an interface.
THROUGH_INTERFACE = {
    "port_id": _through(_interface.c.port_id, _exit.c.port_id),
    "subnet_id": _through(_theirs.c.subnet_id, _theirs.c.subnet_id),
}
