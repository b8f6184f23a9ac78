"""How a resource is tied to a locked port, as SQL conditions. Nothing of a path is stored.

The same links tell a guard what holds a resource, and the API what a lock holds, so the two
can't differ.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import sqlalchemy as sa

from nova_port_lock.neutron.db.models import locks
from nova_port_lock.neutron.db.ports import covers
from nova_port_lock.neutron.db.reads import Column, Condition, Select
from nova_port_lock.neutron.upstream import ports, subports, trunks

# The locked port, in a link's conditions.
PORT: sa.FromClause = ports.alias("locked_port")
# Which of a resource's parts a request names, for the links that ask.
WHICH: Column = sa.bindparam("which")

_parent = ports.alias("trunk_parent")
# A port is locked itself, or as a subport. Each way gets a query of its own, for an OR
# would keep the database from using its indexes.
_WAYS_TO_BE_LOCKED = [
    [covers(locks, PORT)],
    [
        covers(locks, _parent),
        trunks.c.port_id == _parent.c.id,
        subports.c.trunk_id == trunks.c.id,
        subports.c.port_id == PORT.c.id,
    ],
]


@dataclasses.dataclass(frozen=True, eq=False)
class Link:
    """One way in which a locked port holds resources of one type."""

    type: str
    # The column with the held resource's id.
    id: Column
    # The type and the table of the resource whose tag or waiver frees it: itself, or its parent.
    parent_type: str
    parent: sa.FromClause
    # What joins those to PORT, or to `hop`.
    conditions: Sequence[Condition]
    # The tables whose rows must be of the lock's project, or the lock holds nothing.
    owned: Sequence[sa.FromClause]
    # Whether one resource may follow several parents, each of which must then free it.
    shared: bool = False
    # For what lies beyond a route, which no join finds: one or two ids that a routes.Hop has.
    hop: Sequence[Column] = ()

    @classmethod
    def of(
        cls, type_: str, table: sa.FromClause, *conditions: Condition, hop: Sequence[Column] = ()
    ) -> Link:
        """The link to a resource that has a tag of its own."""
        return cls(type_, table.c.id, type_, table, conditions, [table], hop=hop)

    def to(
        self, type_: str, id_: Column, *conditions: Condition, shared: sa.FromClause | None = None
    ) -> Link:
        """The link to something that follows this link's resource, tag and all.

        `shared` is its table, if it has a project of its own and may follow several.
        """
        return dataclasses.replace(
            self,
            type=type_,
            id=id_,
            conditions=[*self.conditions, *conditions],
            owned=self.owned if shared is None else [*self.owned, shared],
            shared=shared is not None,
        )

    def whoever_owns_it(self) -> Link:
        return dataclasses.replace(self, owned=(), shared=True)

    @property
    def project_id(self) -> Column:
        """The project of the locks that can hold the resource."""
        return (self.parent if self.hop else locks).c.project_id

    @property
    def hop_columns(self) -> list[Column]:
        ids = self.hop or [sa.null()]
        return [ids[0].label("hop_id"), ids[-1].label("other_hop_id")]

    def selects(self, *columns: Column, owned_only: bool = True) -> list[Select]:
        """Queries that, together, have a row for each way from a lock, or a hop, to a resource."""
        owned = [table.c.project_id == self.project_id for table in self.owned if owned_only]
        return [
            sa.select(*columns).where(*locked, *self.conditions, *owned)
            for locked in ([[]] if self.hop else _WAYS_TO_BE_LOCKED)
        ]
