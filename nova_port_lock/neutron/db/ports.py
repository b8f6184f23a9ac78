"""Find a port and its lock: one indexed statement each."""

from __future__ import annotations

import functools
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa
from neutron_lib import constants

from nova_port_lock.api import Lock
from nova_port_lock.neutron import rules, upstream
from nova_port_lock.neutron.db import reads as database
from nova_port_lock.neutron.db.address_locks import PORT_CARRIES_ONE
from nova_port_lock.neutron.db.models import LOCKED_SERVER, has_tag, locks, ports, trunks

_floating_ips, _addresses, _subnets = upstream.floating_ips, upstream.addresses, upstream.subnets
_ID: sa.BindParameter[str] = sa.bindparam("id")

_LOCK = sa.select(locks.c.id, locks.c.project_id, locks.c.locked_by, locks.c.reason).where(
    locks.c.id == _ID
)
_NEXT_LOCKED_SERVER = (
    sa.select(locks.c.id)
    .where(
        locks.c.id == sa.func.coalesce(sa.bindparam("next", type_=sa.String), ports.c.device_id),
        locks.c.project_id == ports.c.project_id,
    )
    .scalar_subquery()
)
_PORT = sa.select(
    ports.c.id, ports.c.project_id, ports.c.device_id, ports.c.device_owner, LOCKED_SERVER
).select_from(ports)
_BY_ID = _PORT.add_columns(_NEXT_LOCKED_SERVER, PORT_CARRIES_ONE).where(ports.c.id == _ID)
_BY_TRUNK = _PORT.join(trunks, trunks.c.port_id == ports.c.id).where(trunks.c.id == _ID)
_BY_FLOATING_IP = (
    _PORT.add_columns(_floating_ips.c.fixed_ip_address, _floating_ips.c.router_id)
    .join(_floating_ips, _floating_ips.c.fixed_port_id == ports.c.id)
    .where(_floating_ips.c.id == _ID)
)
_AUTOMATIC = [constants.IPV6_SLAAC, constants.DHCPV6_STATELESS]
IS_AUTOMATIC = _subnets.c.ipv6_address_mode.in_(_AUTOMATIC) | _subnets.c.ipv6_ra_mode.in_(
    _AUTOMATIC
)
_AUTOMATIC_SUBNETS = sa.select(_subnets.c.id).where(
    _subnets.c.id.in_(database.IDS),
    IS_AUTOMATIC,
    # With a delegated prefix, an address that is left out goes.
    sa.func.coalesce(_subnets.c.subnetpool_id, "") != constants.IPV6_PD_POOL_ID,
)
_OF_SERVER = sa.select(ports.c.id).where(
    ports.c.device_id == _ID, ports.c.project_id == sa.bindparam("project")
)
_LOCKED_ON_SUBNET = (
    _PORT.join(_addresses, _addresses.c.port_id == ports.c.id)
    .join(_subnets, _subnets.c.id == _addresses.c.subnet_id)
    .where(
        _subnets.c.id == _ID,
        IS_AUTOMATIC,
        LOCKED_SERVER.is_not(None),
    )
    .limit(1)
)


def _port(row: Any) -> rules.Port | None:
    return rules.Port(*row) if row else None


def port(context: Any, port_id: str, next_device_id: str | None = None) -> rules.Port | None:
    return _port(database.first(context, _BY_ID, id=port_id, next=next_device_id))


def parent_of_trunk(context: Any, trunk_id: str) -> rules.Port | None:
    return _port(database.first(context, _BY_TRUNK, id=trunk_id))


def target_of_floating_ip(
    context: Any, floating_ip_id: str
) -> tuple[rules.Port, dict[str, str]] | None:
    """The port that a floating IP points to, and the attributes that make it so."""
    row = database.first(context, _BY_FLOATING_IP, id=floating_ip_id)
    if row is None:
        return None
    *target, address, router_id = row
    route = {"port_id": row.id, "fixed_ip_address": address, "router_id": router_id}
    return rules.Port(*target), route


def locked_port_on_automatic_subnet(context: Any, subnet_id: str) -> rules.Port | None:
    """Stays only because it was released."""
    return _port(database.first(context, _LOCKED_ON_SUBNET, id=subnet_id))


def locked_servers_among(context: Any, servers: Collection[tuple[str, str]]) -> list[str]:
    """Of these (server, project) pairs."""
    matches = [
        (locks.c.id == database.comparable(id_))
        & (locks.c.project_id == database.comparable(project))
        for id_, project in servers
    ]
    return [row.id for row in database.rows(context, sa.select(locks.c.id).where(sa.or_(*matches)))]


def locked_server_among(context: Any, servers: Collection[tuple[str, str]]) -> str | None:
    """Stays only because it was released."""
    return next(iter(locked_servers_among(context, servers)), None)


def lock(context: Any, server_id: str) -> Lock | None:
    row = database.first(context, _LOCK, id=server_id)
    return Lock(*row) if row else None


def ports_of_server(context: Any, server_id: str, project_id: str | None) -> list[str]:
    """Of one project, as anyone can write a server's id on a port of their own."""
    return [row.id for row in database.rows(context, _OF_SERVER, id=server_id, project=project_id)]


def automatic_subnets(context: Any, subnet_ids: Collection[str]) -> set[str]:
    """Those that give a port its address unasked."""
    return {row.id for row in database.rows(context, _AUTOMATIC_SUBNETS, ids=subnet_ids)}


@functools.cache
def _tagged(table: Any) -> sa.Executable:
    return sa.select(table.c.id).where(table.c.id == _ID, has_tag(table))


def is_tagged(context: Any, table: Any, resource_id: str) -> bool:
    return database.first(context, _tagged(table), id=resource_id) is not None


def project_and_reason(context: Any, server_id: str) -> tuple[str | None, str | None]:
    """Stays only because it was released."""
    found = lock(context, server_id)
    return (found.project_id, found.reason) if found else (None, None)
