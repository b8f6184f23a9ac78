"""Work out a path from the locked ports, in either direction. Nothing of it is stored.

Each resource's file describes its links to a locked port. The same links tell a
guard what holds a resource, and the API what a lock holds, so the two can't differ.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from nova_port_lock import api
from nova_port_lock.neutron import database, model, upstream
from nova_port_lock.neutron.guards.refusals import OnPath, Resource, Tag
from nova_port_lock.neutron.model import locks

# The locked port, in a link's conditions.
PORT = model.ports.alias("locked_port")
_ID: sa.BindParameter[str] = sa.bindparam("id")
_parent = model.ports.alias("trunk_parent")
# A port is locked itself, or as a subport. Each way gets a query of its own, for an OR
# would keep the database from using its indexes.
_WAYS_TO_BE_LOCKED = [
    [model.covers(locks, PORT)],
    [
        model.covers(locks, _parent),
        model.trunks.c.port_id == _parent.c.id,
        model.subports.c.trunk_id == model.trunks.c.id,
        model.subports.c.port_id == PORT.c.id,
    ],
]


@dataclasses.dataclass(frozen=True, eq=False)
class Link:
    """One way in which a locked port holds resources of one type."""

    type: str
    # The column with the held resource's id.
    id: Any
    # The type and the table of the resource whose tag frees it: itself, or its parent.
    # A lock holds nothing unless that resource is of the lock's project.
    tagged_type: str
    tagged: Any
    # What joins those to PORT.
    conditions: Sequence[Any]
    # Whether a resource may follow several parents. It is then free only if all have the tag.
    shared: bool = False

    def to(self, type_: str, id_: Any, *conditions: Any, shared: bool = False) -> Link:
        """The link to something that follows this link's resource, tag and all."""
        return dataclasses.replace(
            self, type=type_, id=id_, conditions=[*self.conditions, *conditions], shared=shared
        )


def _has_tag(table: Any) -> sa.ColumnElement[bool]:
    tags = upstream.tags
    return sa.exists().where(
        tags.c.standard_attr_id == table.c.standard_attr_id, tags.c.tag == api.EXEMPT_TAG
    )


@functools.cache
def _tag_query(table: Any) -> sa.Executable:
    return sa.select(table.c.id).where(table.c.id == _ID, _has_tag(table))


def tag_of(context: Any, resource: Resource, table: Any) -> Tag:
    return Tag(resource, database.first(context, _tag_query(table), id=resource.id) is not None)


def _selects(link: Link, *columns: Any) -> list[Any]:
    own_project = link.tagged.c.project_id == locks.c.project_id
    return [
        sa.select(*columns).where(*locked, *link.conditions, own_project)
        for locked in _WAYS_TO_BE_LOCKED
    ]


@functools.cache
def _one_holder(links: tuple[Link, ...], untagged_only: bool) -> sa.Executable:
    arms = []
    for link in links:
        for select in _selects(
            link,
            PORT.c.id.label("port"),
            locks.c.id.label("server"),
            sa.literal(link.tagged_type).label("tagged_type"),
            link.tagged.c.id.label("tagged_id"),
            _has_tag(link.tagged).label("exempt"),
        ):
            wanted = ~_has_tag(link.tagged) if untagged_only else sa.true()
            # One row is enough, however many locked ports there are.
            arms.append(sa.select(select.where(link.id == _ID, wanted).limit(1).subquery()))
    return sa.union_all(*arms)


@functools.cache
def _all_holders(links: tuple[Link, ...]) -> Any:
    server = locks.c.id.label("server")
    return sa.union(*(s.where(link.id == _ID) for link in links for s in _selects(link, server)))


@functools.cache
def _number_of_holders(links: tuple[Link, ...]) -> sa.Executable:
    return sa.select(sa.func.count()).select_from(_all_holders(links).subquery())


def if_held(
    context: Any,
    resource: Resource,
    links: tuple[Link, ...],
    consequence: str,
    **parameters: object,
) -> OnPath | None:
    """`parameters` are for the bind parameters in the links' own conditions."""
    values = {"id": resource.id, **parameters}
    row = database.first(context, _one_holder(links, False), **values)
    if row is None:
        return None
    if row.exempt and any(link.shared for link in links):
        row = database.first(context, _one_holder(links, True), **values) or row
    return OnPath(
        resource,
        row.port,
        row.server,
        consequence,
        Tag(Resource(row.tagged_type, row.tagged_id), bool(row.exempt)),
        lambda: database.first(context, _number_of_holders(links), **values)[0],
    )


def holders(context: Any, link: Link, resource_id: str) -> set[str]:
    """The servers whose locks hold that resource, whether or not it is exempt."""
    return {row.server for row in database.rows(context, _all_holders((link,)), id=resource_id)}


@functools.cache
def _all_held(links: tuple[Link, ...]) -> sa.Executable:
    return sa.union(
        *(
            select.where(locks.c.id == _ID)
            for link in links
            for select in _selects(link, sa.literal(link.type), link.id, _has_tag(link.tagged))
        )
    )


def held_by(context: Any, links: tuple[Link, ...], server_id: str) -> list[dict[str, Any]]:
    """A lock's path, in the order of the links."""
    exempt: dict[tuple[str, str], bool] = {}
    for type_, id_, tagged in database.rows(context, _all_held(links), id=server_id):
        exempt[type_, id_] = exempt.get((type_, id_), True) and bool(tagged)
    types = [link.type for link in links]
    return [
        {"type": type_, "id": id_, "exempt": exempt[type_, id_]}
        for type_, id_ in sorted(exempt, key=lambda key: (types.index(key[0]), key[1]))
    ]
