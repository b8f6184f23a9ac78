"""Deleting an auto-allocated topology takes its router and its network, one step after another."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.db import reads as database
from nova_port_lock.neutron.guards import updates
from nova_port_lock.neutron.guards.declaration import Entrance, Protected
from nova_port_lock.neutron.guards.findings import Finding, Resource
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import addresses, routing

_table = upstream.topologies
_OF_PROJECT = sa.select(_table).where(_table.c.project_id == sa.bindparam("project"))


def _read(context: Any, project_id: str) -> Any:
    return database.first(context, _OF_PROJECT, project=project_id)


def _topology(request: Request) -> Any:
    """None also for another project's, which the plugin refuses to anyone but an admin."""
    _, project_id = request.call.arguments.values()
    own = request.context.project_id
    # That is how a client says "mine".
    project_id = own if project_id == "None" else project_id
    allowed = request.context.is_admin or project_id == own
    return request.once(_read, project_id) if allowed else None


def _release(request: Request) -> Iterator[Finding]:
    if topology := _topology(request):
        yield from addresses.delete_router(request, topology.router_id)
        yield from addresses.within(request, Resource("network", topology.network_id))


def _delete(request: Request) -> Iterator[Finding]:
    if topology := _topology(request):
        yield from updates.if_held(request, Resource("router", topology.router_id), routing.ROUTERS)


TOPOLOGIES = Protected(
    "auto_allocated_topology",
    None,
    entrances=(
        Entrance(
            upstream.DELETE_TOPOLOGY,
            address=_release,
            path=_delete,
            admits="removing the router's interfaces, and deleting the router and the network",
        ),
    ),
)
