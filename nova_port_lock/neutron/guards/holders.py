"""Ask the database which locks hold a resource, for the gate."""

from __future__ import annotations

import collections
import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence, Set

import sqlalchemy as sa
from neutron_lib.context import Context

from nova_port_lock.neutron.db import reads
from nova_port_lock.neutron.db.models import locks
from nova_port_lock.neutron.db.owners import has_tag
from nova_port_lock.neutron.db.reads import Column, Condition, Row, Select
from nova_port_lock.neutron.guards import routes
from nova_port_lock.neutron.guards.findings import MAX_COUNTED, Holder, Resource, Scope
from nova_port_lock.neutron.guards.links import PORT, Link

_Links = tuple[Link, ...]
# For each scope, the names of the fields that it sets.
_Shapes = tuple[tuple[str, ...], ...]

_LOCK_COLUMNS = {
    "server": locks.c.id,
    "locked_by": locks.c.locked_by,
    "reason": locks.c.reason,
    "port": PORT.c.id,
}


def _selects(link: Link, *conditions: Condition) -> list[Select]:
    """Queries for the holders. Beyond a route, they give the hop in place of the lock."""
    columns: dict[str, Column] = {
        "project_id": link.project_id,
        **{
            name: sa.type_coerce(sa.null(), column.type) if link.hop else column
            for name, column in _LOCK_COLUMNS.items()
        },
        "parent_type": sa.literal(link.parent_type),
        "parent_id": link.parent.c.id,
        "tagged": has_tag(link.parent),
    }
    selects = link.selects(*(columns[name].label(name) for name in columns), *link.hop_columns)
    return [select.where(link.id.in_(reads.IDS), *conditions) for select in selects]


def _holder(row: Row) -> Holder:
    parent = Resource(row.parent_type, row.parent_id)
    lock = row.project_id, row.server, row.locked_by, row.reason
    return Holder(*lock, row.port, parent, bool(row.tagged))


def _outside(link: Link, shapes: _Shapes) -> Iterator[Condition]:
    """The opposite of Scope.covers, in SQL."""
    ids = {"project_id": locks.c.project_id, "server": locks.c.id, "parent_id": link.parent.c.id}
    for number, fields in enumerate(shapes):
        differs: dict[str, Condition] = {
            name: column.not_in(sa.bindparam(f"{name}{number}", expanding=True))
            for name, column in ids.items()
        }
        differs["owners_only"] = locks.c.locked_by == "admin"
        differs["tagged_only"] = ~has_tag(link.parent)
        yield sa.or_(*(differs[field] for field in fields))


def _merged(passed: Sequence[Scope]) -> tuple[_Shapes, dict[str, set[object]]]:
    """Join the scopes that differ only in their narrowest id, so that a statement stays short."""
    joined: dict[object, dict[str, set[object]]] = collections.defaultdict(dict)
    for scope in passed:
        narrowest = "server" if scope.server else "parent_id" if scope.parent_id else "project_id"
        fields = {name: value for name, value in scope._asdict().items() if value}
        key = tuple((name, name == narrowest or value) for name, value in fields.items())
        for name, value in fields.items():
            joined[key].setdefault(name, set()).add(value)
    values = {
        f"{name}{number}": ids
        for number, scope_ids in enumerate(joined.values())
        for name, ids in scope_ids.items()
    }
    return tuple(map(tuple, joined.values())), values


@functools.lru_cache(maxsize=512)
def _first_holders(links: _Links, shapes: _Shapes) -> sa.Executable:
    selects = (
        select.where(routes.may_be_on_a_hop(link)) if link.hop else select.limit(1)
        for link in links
        for select in _selects(link, *_outside(link, shapes))
    )
    return sa.union_all(*(sa.select(select.subquery()) for select in selects))


@functools.lru_cache(maxsize=512)
def _some_servers(links: _Links, shapes: _Shapes) -> sa.Executable:
    selects = (
        select.where(link.id.in_(reads.IDS), *_outside(link, shapes))
        for link in links
        for select in link.selects(locks.c.id)
    )
    return sa.union_all(*(sa.select(s.distinct().limit(MAX_COUNTED).subquery()) for s in selects))


@functools.cache
def _holders_among(links: _Links) -> sa.Executable:
    named = locks.c.id.in_(sa.bindparam("servers", expanding=True))
    return sa.union_all(*(select for link in links for select in _selects(link, named)))


@dataclasses.dataclass(frozen=True)
class _Group:
    """The holders that one query finds."""

    links: _Links
    parameters: Mapping[str, object]
    # If all of them share their project, their parent and its tag: one that shows those.
    alike: Holder | None = None

    def outside(
        self,
        context: Context,
        statement: Callable[[_Links, _Shapes], sa.Executable],
        passed: Sequence[Scope],
    ) -> Sequence[Row]:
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
        shapes, values = _merged(passed)
        return reads.rows(context, statement(self.links, shapes), **self.parameters, **values)

    def holder(self, row: Row) -> Holder:
        alike = self.alike or _holder(row)
        return _holder(row)._replace(parent=alike.parent, tagged=alike.tagged)


class LinkedHolders:
    """The locks that hold one resource by any of these links.

    One query shows whether there are any, and that is all that most requests need.
    """

    def __init__(self, context: Context, links: _Links, id_: object, which: object = None) -> None:
        self._context, self._links = context, links
        self._parameters = {"ids": {reads.comparable(id_)}, "which": which}
        rows = reads.rows(context, _first_holders(links, ()), **self._parameters)
        self._seen = [_holder(row) for row in rows if row.server]
        self._hops = [row for row in rows if not row.server]

    def _groups(self) -> Iterator[_Group]:
        if self._seen:
            direct = tuple(link for link in self._links if not link.hop)
            shared = any(link.shared for link in direct)
            yield _Group(direct, self._parameters, None if shared else self._seen[0])
        yield from self._beyond_routes

    @functools.cached_property
    def _beyond_routes(self) -> list[_Group]:
        """For each parent that a route leads to, the holders where those routes begin."""
        wanted: dict[Holder, list[Set[str]]] = collections.defaultdict(list)
        for row in self._hops:
            wanted[_holder(row)].append({row.hop_id, row.other_hop_id})
        walks = {each.project_id: routes.Walk(self._context, each.project_id) for each in wanted}
        groups = []
        for parent, hops in wanted.items():
            if subnet_ids := walks[parent.project_id].back(hops):
                group = _Group(
                    (routes.ON_SUBNET,), {"ids": subnet_ids, "project": parent.project_id}, parent
                )
                for row in group.outside(self._context, _first_holders, ())[:1]:
                    groups.append(dataclasses.replace(group, alike=group.holder(row)))
        return groups

    def first(self, passed: Sequence[Scope]) -> Holder | None:
        for holder in self._seen:
            if not any(scope.covers(holder) for scope in passed):
                return holder
        for group in self._groups():
            if group.alike and not any(scope.covers(group.alike) for scope in passed):
                return group.alike
            for row in group.outside(self._context, _first_holders, passed):
                return group.holder(row)
        return None

    def servers(self, passed: Sequence[Scope]) -> set[str]:
        return {
            row.id
            for group in self._groups()
            for row in group.outside(self._context, _some_servers, passed)
        }

    def among(self, servers: Set[str]) -> Iterator[Holder]:
        for group in self._groups():
            query = _holders_among(group.links)
            found = reads.rows(self._context, query, servers=servers, **group.parameters)
            yield from map(group.holder, found)
