"""Follow static routes from router to router, reading each route once.

Not as a join: no index leads from a next hop back to its routes, so the database would read all
routes on a subnet again for each router there.
"""

from __future__ import annotations

import collections
from collections.abc import Callable, Collection, Iterable, Set
from typing import NamedTuple

import sqlalchemy as sa
from neutron_lib import constants
from neutron_lib.context import Context

from nova_port_lock.neutron.db import reads
from nova_port_lock.neutron.db.models import locks
from nova_port_lock.neutron.db.reads import IDS, Condition
from nova_port_lock.neutron.guards.links import PORT, Link
from nova_port_lock.neutron.upstream import addresses, router_ports, routers, routes, subnets

# How many routers beyond the first are held.
DEPTH = 4

is_interface = router_ports.c.port_type != constants.DEVICE_OWNER_ROUTER_GW
_has_address = addresses.c.port_id == router_ports.c.port_id
_ROUTER_PORTS = sa.select(
    router_ports.c.router_id, addresses, is_interface.label("is_interface")
).where(
    addresses.c.subnet_id.in_(IDS),
    _has_address,
    routers.c.id == router_ports.c.router_id,
    reads.in_project(routers.c.project_id),
)
_NEXT_HOPS = sa.select(routes.c.router_id, routes.c.nexthop).where(routes.c.router_id.in_(IDS))
_SUBNETS_AROUND = sa.select(addresses.c.subnet_id).where(
    router_ports.c.router_id.in_(IDS), _has_address
)
_SUBNETS_BEHIND = _SUBNETS_AROUND.where(is_interface)
_SUBNETS_AT = sa.union(
    _SUBNETS_BEHIND,
    sa.select(addresses.c.subnet_id).where(addresses.c.port_id.in_(IDS)),
    sa.select(subnets.c.id).where(subnets.c.id.in_(IDS)),
    sa.select(subnets.c.id).where(subnets.c.network_id.in_(IDS)),
)

# The locks with a port on a subnet, from where the routers there take its traffic.
ON_SUBNET = Link(
    "subnet",
    addresses.c.subnet_id,
    "port",
    PORT,
    [addresses.c.port_id == PORT.c.id, reads.in_project(locks.c.project_id)],
    owned=(),
)


def may_be_on_a_hop(link: Link) -> Condition:
    """Whether a walk could find anything. Most projects lack a lock or a route, and need none."""
    lock, router = locks.alias(), routers.alias()
    needed = [
        sa.select(lock.c.id).where(lock.c.project_id == link.project_id).correlate_except(lock),
        sa.select(router.c.id)
        .where(router.c.project_id == link.project_id, routes.c.router_id == router.c.id)
        .correlate_except(router, routes),
    ]
    if link.parent_type != "router":
        # A hop crosses only a subnet or a network that has a second router's port.
        port, address = router_ports.alias(), addresses.alias()
        is_there = address.c[f"{link.parent_type}_id"] == link.parent.c.id
        there = sa.select(port.c.port_id).where(port.c.port_id == address.c.port_id, is_there)
        needed.append(there.correlate_except(port, address).offset(1))
    # Not EXISTS, which the database may turn into joins, and take in any order.
    return sa.and_(*(each.limit(1).scalar_subquery().is_not(None) for each in needed))


def with_routes(context: Context, router_ids: Set[str | None]) -> set[str]:
    has_route = sa.exists().where(routes.c.router_id == routers.c.id)
    query = sa.select(routers.c.id).where(routers.c.id.in_(IDS), has_route)
    return reads.values(context, query, ids=router_ids) if router_ids else set()


class Hop(NamedTuple):
    """A route that leads to another router's interface. It holds all of these but `origin`."""

    origin: str
    router: str
    exit_port: str
    entry_port: str
    subnet: str
    network: str

    @property
    def ids(self) -> set[str]:
        return set(self[1:])


class Walk:
    """The hops between the routers of one project, or of all, as far as they are asked for."""

    def __init__(self, context: Context, project_id: str | None) -> None:
        self._context, self._project_id = context, project_id
        self._hops_on: dict[str, list[Hop]] = {}
        self._next_hops: dict[str, set[str]] = {}

    def _read_routes(self, router_ids: Set[str]) -> None:
        if unread := router_ids - self._next_hops.keys():
            self._next_hops |= {router_id: set() for router_id in unread}
            for row in reads.rows(self._context, _NEXT_HOPS, ids=unread):
                self._next_hops[row.router_id].add(row.nexthop)

    def _hops(self, subnet_ids: Set[str]) -> list[Hop]:
        if unread := subnet_ids - self._hops_on.keys():
            self._hops_on |= {subnet_id: [] for subnet_id in unread}
            ports = reads.rows(self._context, _ROUTER_PORTS, ids=unread, project=self._project_id)
            entries = {(p.subnet_id, p.ip_address): p for p in ports if p.is_interface}
            crowds = collections.Counter(port.subnet_id for port in ports)
            transit = {subnet_id for subnet_id, _ in entries if crowds[subnet_id] > 1}
            exits = [port for port in ports if port.subnet_id in transit]
            self._read_routes({port.router_id for port in exits})
            for out in exits:
                for address in self._next_hops[out.router_id]:
                    to = entries.get((out.subnet_id, address))
                    if to and to.router_id != out.router_id:
                        ends = out.router_id, to.router_id, out.port_id, to.port_id
                        self._hops_on[to.subnet_id].append(Hop(*ends, to.subnet_id, to.network_id))
        return [hop for subnet_id in subnet_ids for hop in self._hops_on[subnet_id]]

    def _subnets(self, query: sa.Executable, ids: Set[str]) -> set[str]:
        return reads.values(self._context, query, ids=ids) if ids else set()

    def _into(self, router_ids: Set[str]) -> set[str]:
        hops = self._hops(self._subnets(_SUBNETS_BEHIND, router_ids))
        return {hop.origin for hop in hops if hop.router in router_ids}

    def _out_of(self, router_ids: Set[str]) -> list[Hop]:
        self._read_routes(router_ids)
        routing = {router_id for router_id in router_ids if self._next_hops[router_id]}
        hops = self._hops(self._subnets(_SUBNETS_AROUND, routing))
        return [hop for hop in hops if hop.origin in router_ids]

    def onwards(self, first_routers: Set[str]) -> list[Hop]:
        """The hops that a port behind these routers holds."""
        origins = _reach(first_routers, lambda ids: {hop.router for hop in self._out_of(ids)})
        return self._out_of(origins)

    def back(self, wanted: Collection[Set[str]]) -> set[str]:
        """The subnets whose ports hold a hop that has all the ids of one of these sets."""
        hops = self._hops(self._subnets(_SUBNETS_AT, set().union(*wanted)))
        origins = {hop.origin for hop in hops if any(ids <= hop.ids for ids in wanted)}
        return self._subnets(_SUBNETS_BEHIND, _reach(origins, self._into))


def _reach(start: Set[str], step: Callable[[Set[str]], Iterable[str]]) -> set[str]:
    """The routers within reach of these, leaving room for one more hop."""
    found, newest = set(start), set(start)
    for _ in range(DEPTH - 1):
        newest = set(step(newest)) - found
        found |= newest
    return found
