"""Answer the API's questions from the links: what a lock holds, and which locks hold something."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Set
from typing import NamedTuple

import sqlalchemy as sa
from neutron_lib.context import Context

from nova_port_lock.neutron.db import reads
from nova_port_lock.neutron.db.locks import StoredLock
from nova_port_lock.neutron.db.models import locks
from nova_port_lock.neutron.db.owners import has_tag
from nova_port_lock.neutron.db.reads import IDS
from nova_port_lock.neutron.guards import routes
from nova_port_lock.neutron.guards.findings import Resource
from nova_port_lock.neutron.guards.links import Link

_Links = tuple[Link, ...]


class Way(NamedTuple):
    """One way from a lock to a resource."""

    resource: Resource
    # Whether the parent has the tag.
    tagged: bool


@functools.cache
def _resources(links: _Links, beyond_routes: bool) -> sa.Executable:
    return sa.union(
        *(
            select.where(link.hop[0].in_(IDS) if link.hop else locks.c.id.in_(IDS)).where(
                link.project_id == reads.PROJECT
            )
            for link in links
            if bool(link.hop) == beyond_routes
            for select in link.selects(sa.literal(link.type), link.id, has_tag(link.parent))
        )
    )


def ways_from(context: Context, links: _Links, lock: StoredLock) -> Iterator[Way]:
    """Each way in which the lock holds something."""
    project = lock.project_id
    found = list(reads.rows(context, _resources(links, False), ids={lock.id}, project=project))
    hops = routes.Walk(context, project).onwards({row[1] for row in found if row[0] == "router"})
    if ids := {id_ for hop in hops for id_ in hop.ids}:
        found += reads.rows(context, _resources(links, True), ids=ids, project=project)
    return (Way(Resource(type_, id_), bool(tagged)) for type_, id_, tagged in found)


@functools.cache
def _sources(links: _Links, owned_only: bool) -> sa.Executable:
    """The locks that these links start from, or the hops."""
    return sa.union(
        *(
            select.where(link.id.in_(IDS), sa.true() if link.hop else _IN_PROJECT)
            for link in links
            for select in link.selects(
                (sa.null() if link.hop else locks.c.id).label("server"),
                link.project_id.label("project_id"),
                *link.hop_columns,
                owned_only=owned_only,
            )
        )
    )


_IN_PROJECT = reads.in_project(locks.c.project_id)


def servers_behind(
    context: Context,
    links: _Links,
    ids: Set[str],
    project_id: str | None = None,
    owned_only: bool = True,
    which: object = None,
) -> dict[str, str]:
    """The servers whose locks are linked to any of these resources, with their projects.

    With `project_id`, only that project's: a stranger's question is then answered from an index.
    Without `owned_only`, also those that merely depend on another project's resource.
    """
    query = _sources(links, owned_only)
    found = list(reads.rows(context, query, ids=ids, project=project_id, which=which))
    wanted: dict[str | None, list[Set[str]]] = {}
    for row in found:
        if not row.server and (not owned_only or project_id in (None, row.project_id)):
            owner = row.project_id if owned_only else None
            wanted.setdefault(owner, []).append({row.hop_id, row.other_hop_id})
    for owner, hops in wanted.items():
        if subnet_ids := routes.Walk(context, owner).back(hops):
            query = _sources((routes.ON_SUBNET,), owned_only)
            found += reads.rows(context, query, ids=subnet_ids, project=owner or project_id)
    return {row.server: row.project_id for row in found if row.server}
