"""Find the address locks that a change would defeat: one statement each, by key."""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa
from neutron_lib import constants
from neutron_lib.context import Context

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.address_locks.model import SELECT, table
from nova_port_lock.neutron.db import reads as database
from nova_port_lock.neutron.db.models import ports

_floating_ips, _router_ports = upstream.floating_ips, upstream.router_ports
_addresses, _lock = upstream.addresses, table.c
_levels, _local_ips = upstream.binding_levels, upstream.local_ips
_ID: sa.BindParameter[str] = sa.bindparam("id")
_WHICH: sa.BindParameter[str] = sa.bindparam("which")
_is_gateway = _router_ports.c.port_type == constants.DEVICE_OWNER_ROUTER_GW

# For each type of lock: the port that carries its address, and what joins that to the lock.
_CARRIERS = [
    (_lock.port_id, []),
    (_floating_ips.c.floating_port_id, [_floating_ips.c.id == _lock.floatingip_id]),
    (_router_ports.c.port_id, [_router_ports.c.router_id == _lock.router_id, _is_gateway]),
]


def _any_of(*alternatives: list[Any]) -> sa.Executable:
    # Two of each are enough: no one passes any of them, and an admin's is the one to name.
    selects = (SELECT.where(*each).order_by(_lock.locked_by) for each in alternatives)
    return sa.union_all(*(sa.select(select.limit(2).subquery()) for select in selects))


_OF_FLOATING_IP = SELECT.where(_lock.floatingip_id == _ID)
_CARRIED_BY_PORT = _any_of(*([port == _ID, *joins] for port, joins in _CARRIERS))
# In a query on ports: whether carried_by_port would find anything.
PORT_CARRIES_ONE = sa.or_(
    *(sa.exists().where(port == ports.c.id, *joins).correlate(ports) for port, joins in _CARRIERS)
)
_on_a_port_of_the_router = [
    _router_ports.c.router_id == _ID,
    _router_ports.c.port_id == _lock.port_id,
]
_OF_GATEWAYS = _any_of([_lock.router_id == _ID], [*_on_a_port_of_the_router, _is_gateway])
_OF_INTERFACE = {
    key: SELECT.where(*_on_a_port_of_the_router, ~_is_gateway, *conditions)
    for key, conditions in {
        "port_id": [_lock.port_id == _WHICH],
        "subnet_id": [_addresses.c.port_id == _lock.port_id, _addresses.c.subnet_id == _WHICH],
    }.items()
}
_WITHIN = {
    type_: _any_of(*([its_port == port, place == _ID, *joins] for port, joins in _CARRIERS))
    for type_, its_port, place in (
        ("network", ports.c.id, ports.c.network_id),
        ("subnet", _addresses.c.port_id, _addresses.c.subnet_id),
        ("segment", _levels.c.port_id, _levels.c.segment_id),
    )
}
# A port that a user gave it stays.
_WITHIN["local_ip"] = SELECT.where(
    _local_ips.c.id == _ID,
    _local_ips.c.local_port_id == ports.c.id,
    ports.c.device_owner == constants.DEVICE_OWNER_LOCAL_IP,
    _lock.port_id == ports.c.id,
)


def of_floating_ip(context: Context, floating_ip_id: str) -> list[Any]:
    return list(database.rows(context, _OF_FLOATING_IP, id=floating_ip_id))


def carried_by_port(context: Context, port_id: str) -> list[Any]:
    """Its own, and those of the floating IP or the gateway whose address it has."""
    return list(database.rows(context, _CARRIED_BY_PORT, id=port_id))


def of_gateways(context: Context, router_id: str) -> list[Any]:
    """The router's own, and those of its gateway ports."""
    return list(database.rows(context, _OF_GATEWAYS, id=router_id))


def of_interface(context: Context, router_id: str, key: str, which: object) -> list[Any]:
    """Those of the router's port that has this port_id or subnet_id."""
    return list(database.rows(context, _OF_INTERFACE[key], id=router_id, which=which))


def within(context: Context, resource_type: str, resource_id: str | None) -> list[Any]:
    """Some of those whose address would go with a network, subnet, segment or local IP."""
    return list(database.rows(context, _WITHIN[resource_type], id=resource_id))
