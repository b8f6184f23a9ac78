"""A locked port holds the subnets of its addresses."""

from __future__ import annotations

from collections.abc import Iterator

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.guards import changes, updates
from nova_port_lock.neutron.guards.declaration import GuardedMethod, ProtectedType
from nova_port_lock.neutron.guards.findings import Finding, Resource
from nova_port_lock.neutron.guards.links import PORT, Link
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import addresses, floating_ips, locked_ports, routing
from nova_port_lock.neutron.upstream import Getter

_get = Getter("get_subnet")
_subnets = upstream.subnets
_address, _outside = (upstream.addresses.alias(n) for n in ("locked_address", "outside_address"))
_has_address = (_address.c.port_id == PORT.c.id, _address.c.subnet_id == _subnets.c.id)

_HELD = (Link.of("subnet", _subnets, *_has_address), routing.TRANSIT_SUBNET)
_EXTERNAL = tuple(
    link.to("subnet", _outside.c.subnet_id, _outside.c.port_id == link.id)
    for link in (*routing.GATEWAYS, *floating_ips.OWN_PORTS)
)
# Neutron itself refuses to delete any other kind of subnet that is in use.
_AUTOMATIC = locked_ports.LOCKED_PORT.to(
    "subnet", _subnets.c.id, *_has_address, updates.IS_AUTOMATIC
).whoever_owns_it()

_HARMLESS = changes.LABELS | {"allocation_pools", "service_types", "dns_publish_fixed_ip"}


def _delete(request: Request) -> Iterator[Finding]:
    """This would change the locked port itself, so it needs no path mode and yields to no tag."""
    if holders := request.holders((_AUTOMATIC,), request["id"]):
        consequence = "the subnet of its address can't be deleted"
        subnet = Resource("subnet", request["id"])
        yield Finding(subnet, holders, consequence=consequence, yields_to_tag=False)


def _update(request: Request) -> Iterator[Finding]:
    subnet, update = Resource("subnet", request["id"]), request["subnet"]["subnet"]
    return updates.if_held_and_changed(request, subnet, _HELD, update, _HARMLESS, _get)


SUBNETS = ProtectedType(
    "subnet",
    getter=_get,
    path=_HELD,
    depended_on=_EXTERNAL,
    methods=(
        # A new subnet makes Neutron update other subnets, and routers.
        GuardedMethod(upstream.CREATE_SUBNET),
        GuardedMethod(upstream.CREATE_SUBNETS),
        GuardedMethod(upstream.UPDATE_SUBNET, path=_update),
        GuardedMethod(
            upstream.DELETE_SUBNET,
            address=addresses.deleting("subnet"),
            port=_delete,
        ),
    ),
)
