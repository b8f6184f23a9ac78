"""A locked port holds the subnets of its addresses."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from neutron_lib.context import Context
from neutron_lib.plugins import directory

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.db import ports as lookup
from nova_port_lock.neutron.guards import changes, updates
from nova_port_lock.neutron.guards.declaration import Entrance, Protected
from nova_port_lock.neutron.guards.findings import Finding, Resource
from nova_port_lock.neutron.guards.holders import LinkedHolders
from nova_port_lock.neutron.guards.links import PORT, Link
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import addresses, floating_ips, locked_ports, routing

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
    "subnet", _subnets.c.id, *_has_address, lookup.IS_AUTOMATIC
).whoever_owns_it()

_HARMLESS = changes.LABELS | {"allocation_pools", "service_types", "dns_publish_fixed_ip"}
_ADDITION = "the updates of other subnets and of routers that a new subnet needs"


def _get(context: Context, subnet_id: str) -> Mapping[str, Any]:
    return directory.get_plugin().get_subnet(context, subnet_id)  # type: ignore[no-any-return]


def _delete(request: Request) -> Iterator[Finding]:
    """This would change the locked port itself, so it needs no path mode and yields to no tag."""
    if holders := LinkedHolders(request.context, (_AUTOMATIC,), request["id"]):
        consequence = "the subnet of its address can't be deleted"
        subnet = Resource("subnet", request["id"])
        yield Finding(subnet, holders, consequence=consequence, yields_to_tag=False)


def _update(request: Request) -> Iterator[Finding]:
    subnet, update = Resource("subnet", request["id"]), request["subnet"]["subnet"]
    return updates.if_held_and_changed(request, subnet, _HELD, update, _HARMLESS, _get)


SUBNETS = Protected(
    "subnet",
    _get,
    path=_HELD,
    depended_on=_EXTERNAL,
    entrances=(
        Entrance(upstream.CREATE_SUBNET, admits=_ADDITION),
        Entrance(upstream.CREATE_SUBNETS, admits=_ADDITION),
        Entrance(upstream.UPDATE_SUBNET, path=_update, admits="updating its DHCP and router ports"),
        Entrance(
            upstream.DELETE_SUBNET,
            address=lambda request: addresses.within(request, Resource("subnet", request["id"])),
            port=_delete,
            admits="taking its addresses from DHCP ports, and SLAAC addresses from any port",
        ),
    ),
)
