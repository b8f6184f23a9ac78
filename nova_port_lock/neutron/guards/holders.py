"""Ask the database which locks hold a resource, for the gate."""

from __future__ import annotations

import collections
import dataclasses
import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from neutron_lib.context import Context

from nova_port_lock.neutron.db import reads as database
from nova_port_lock.neutron.db.models import has_tag, locks
from nova_port_lock.neutron.guards import routes as chains
from nova_port_lock.neutron.guards.findings import MAX_COUNTED, Holder, Resource, Scope
from nova_port_lock.neutron.guards.links import PORT, Chain, Link

_Links = tuple[Link, ...]
# For each scope, the names of the fields that it sets.
_Shapes = tuple[tuple[str, ...], ...]

_LOCK_COLUMNS = {
    "project_id": locks.c.project_id,
    "server": locks.c.id,
    "locked_by": locks.c.locked_by,
    "reason": locks.c.reason,
    "port": PORT.c.id,
}


def _arms(link: Link, *conditions: Any) -> list[Any]:
    """One holder for each way to be locked; in a chain, each origin of a step instead."""
    columns = {
        **{
            name: sa.type_coerce(sa.null(), column.type) if link.chain else column
            for name, column in _LOCK_COLUMNS.items()
        },
        "parent_type": sa.literal(link.parent_type),
        "parent_id": link.parent.c.id,
        "tagged": has_tag(link.parent),
        "origin": link.chain.origin.c.id if link.chain else sa.null(),
    }
    selects = [
        select.where(link.id.in_(database.IDS), *conditions)
        for select in link.selects(*(column.label(name) for name, column in columns.items()))
    ]
    return [sa.select((s.distinct() if link.chain else s.limit(1)).subquery()) for s in selects]


def _outside(link: Link, shapes: _Shapes) -> Iterator[Any]:
    """The opposite of Scope.covers, in SQL."""
    for number, fields in enumerate(shapes):
        differs = {
            "project_id": locks.c.project_id != sa.bindparam(f"project_id{number}"),
            "server": locks.c.id != sa.bindparam(f"server{number}"),
            "parent_id": link.parent.c.id != sa.bindparam(f"parent_id{number}"),
            "owners_only": locks.c.locked_by == "admin",
            "tagged_only": ~has_tag(link.parent),
        }
        yield sa.or_(*(differs[field] for field in fields))


@functools.lru_cache(maxsize=512)
def _first_holders(links: _Links, shapes: _Shapes) -> sa.Executable:
    return sa.union_all(*(arm for link in links for arm in _arms(link, *_outside(link, shapes))))


@functools.lru_cache(maxsize=512)
def _some_servers(links: _Links, shapes: _Shapes) -> sa.Executable:
    selects = (
        select.where(link.id.in_(database.IDS), *_outside(link, shapes))
        for link in links
        for select in link.selects(locks.c.id)
    )
    return sa.union_all(*(sa.select(s.distinct().limit(MAX_COUNTED).subquery()) for s in selects))


def _holder(row: Any) -> Holder:
    parent = Resource(row.parent_type, row.parent_id)
    return Holder(*row[: len(_LOCK_COLUMNS)])._replace(parent=parent, tagged=bool(row.tagged))


@dataclasses.dataclass(frozen=True)
class _Group:
    """The holders that one query finds."""

    links: _Links
    parameters: Mapping[str, object]
    # If all of them share their project, their parent and its tag: one that shows those.
    alike: Holder | None = None

    def rows(self, context: Context, statement: Any, passed: Sequence[Scope]) -> list[Any]:
        if self.alike:
            # What is left is a condition that an index can answer, or none.
            alike = self.alike._replace(locked_by=None)
            passed = [
                Scope(server=scope.server, owners_only=scope.owners_only)
                for scope in passed
                if scope._replace(server=None).covers(alike)
            ]
        if Scope() in passed:
            return []
        fields = [{name: v for name, v in scope._asdict().items() if v} for scope in passed]
        values = {f"{name}{n}": v for n, each in enumerate(fields) for name, v in each.items()}
        query = statement(self.links, tuple(map(tuple, fields)))
        return list(database.rows(context, query, **self.parameters, **values))


class LinkedHolders:
    """The locks that hold one resource by any of these links.

    One query shows whether there are any, and that is all that most requests need.
    """

    def __init__(self, context: Context, links: _Links, resource_id: object, **parameters: object):
        """`parameters` are for the bind parameters in the links' own conditions."""
        self._context, self._links = context, links
        self._parameters = {"ids": [database.comparable(resource_id)], **parameters}
        rows = database.rows(context, _first_holders(links, ()), **self._parameters)
        self._seen = [_holder(row) for row in rows if row.server]
        self._steps = [row for row in rows if not row.server]

    def __bool__(self) -> bool:
        return self.first(()) is not None

    def _groups(self) -> Iterator[_Group]:
        if self._seen:
            direct = tuple(link for link in self._links if not link.chain)
            shared = any(link.shared for link in direct)
            yield _Group(direct, self._parameters, None if shared else self._seen[0])
        yield from self._beyond

    @functools.cached_property
    def _beyond(self) -> list[_Group]:
        """For each parent that a step leads to, the holders of the chain's starts."""
        origins: dict[Holder, set[str]] = collections.defaultdict(set)
        for row in self._steps:
            origins[_holder(row)].add(row.origin)
        return [
            group
            for chain in {link.chain for link in self._links if link.chain}
            for parent, ids in origins.items()
            for group in self._at_the_start(chain, parent, ids)
        ]

    def _at_the_start(
        self, chain: Chain, parent: Holder, origins: Collection[str]
    ) -> Iterator[_Group]:
        starts = {"ids": chains.starts_before(self._context, chain, set(origins))}
        for row in _Group((chain.start,), starts).rows(self._context, _first_holders, ())[:1]:
            holder = _holder(row)._replace(parent=parent.parent, tagged=parent.tagged)
            yield _Group((chain.start,), starts, holder)

    def first(self, passed: Sequence[Scope]) -> Holder | None:
        for holder in self._seen:
            if not any(scope.covers(holder) for scope in passed):
                return holder
        for group in self._groups():
            if group.alike and not any(scope.covers(group.alike) for scope in passed):
                return group.alike
            for row in group.rows(self._context, _first_holders, passed):
                alike = group.alike or _holder(row)
                return _holder(row)._replace(parent=alike.parent, tagged=alike.tagged)
        return None

    def servers(self, passed: Sequence[Scope]) -> set[str]:
        groups = self._groups()
        return {
            row.id for each in groups for row in each.rows(self._context, _some_servers, passed)
        }
