"""Deleting an auto-allocated topology takes its router and its network, one step after another."""

from __future__ import annotations

from collections.abc import Iterator

import sqlalchemy as sa
from neutron_lib.context import Context

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.db import reads
from nova_port_lock.neutron.guards import updates
from nova_port_lock.neutron.guards.declaration import GuardedMethod, ProtectedType
from nova_port_lock.neutron.guards.findings import Finding, Resource
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import addresses, routing

_table = upstream.topologies
_OF_PROJECT = sa.select(_table).where(_table.c.project_id == reads.PROJECT)


def _read(context: Context, project_id: str) -> reads.Row | None:
    return reads.first(context, _OF_PROJECT, project=project_id)


def _topology(request: Request) -> reads.Row | None:
    """The one that the request names, unless that is another project's and the caller no admin."""
    _, project_id = request.arguments.values()
    own = request.context.project_id
    # That is how a client says "mine".
    project_id = own if project_id == "None" else project_id
    allowed = request.context.is_admin or project_id == own
    return request.once(_read, project_id) if allowed else None


def _release(request: Request) -> Iterator[Finding]:
    if topology := _topology(request):
        yield from addresses.if_deleted(request, Resource("router", topology.router_id))
        yield from addresses.if_deleted(request, Resource("network", topology.network_id))


def _delete(request: Request) -> Iterator[Finding]:
    if topology := _topology(request):
        yield from updates.if_held(request, Resource("router", topology.router_id), routing.ROUTERS)


TOPOLOGIES = ProtectedType(
    "auto_allocated_topology",
    methods=(
        GuardedMethod(
            upstream.DELETE_TOPOLOGY,
            address=_release,
            path=_delete,
        ),
    ),
)
