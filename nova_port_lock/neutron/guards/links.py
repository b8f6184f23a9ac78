"""How a resource is tied to a locked port, as SQL conditions. Nothing of a path is stored.

The same links tell a guard what holds a resource, and the API what a lock holds, so the two
can't differ.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from nova_port_lock.neutron.db import models as model
from nova_port_lock.neutron.db.models import locks

# The locked port, in a link's conditions.
PORT = model.ports.alias("locked_port")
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
class Chain:
    """Resources that lead to others of their kind, as a router's routes lead to routers.

    It is followed one step to a query. As one join, it would take longer to plan than to run.
    """

    # How a locked port holds the first of them.
    start: Link
    # The tables at the two ends of a step, and what joins them.
    origin: Any
    target: Any
    conditions: Sequence[Any]
    # How many steps are followed.
    depth: int

    def link(self, type_: str, table: Any, *conditions: Any) -> Link:
        """The link to a resource that each step holds."""
        return Link.of(type_, table, *self.conditions, *conditions, chain=self)


@dataclasses.dataclass(frozen=True, eq=False)
class Link:
    """One way in which a locked port holds resources of one type."""

    type: str
    # The column with the held resource's id.
    id: Any
    # The type and the table of the resource whose tag or waiver frees it: itself, or its parent.
    parent_type: str
    parent: Any
    # What joins those to PORT, or to the origin of a step in `chain`.
    conditions: Sequence[Any]
    # The tables whose rows must be of the lock's project, or the lock holds nothing.
    owned: Sequence[Any]
    # Whether one resource may follow several parents, each of which must then free it.
    shared: bool = False
    chain: Chain | None = None

    @classmethod
    def of(cls, type_: str, table: Any, *conditions: Any, chain: Chain | None = None) -> Link:
        """The link to a resource that has a tag of its own."""
        owned = [table, chain.target] if chain else [table]
        return cls(type_, table.c.id, type_, table, conditions, owned, chain=chain)

    def to(
        self, type_: str, id_: Any, *conditions: Any, owned: Any = None, shared: bool = False
    ) -> Link:
        """The link to something that follows this link's resource, tag and all."""
        return dataclasses.replace(
            self,
            type=type_,
            id=id_,
            conditions=[*self.conditions, *conditions],
            owned=self.owned if owned is None else [*self.owned, owned],
            shared=shared,
        )

    def whoever_owns_it(self) -> Link:
        return dataclasses.replace(self, owned=(), shared=True)

    def selects(self, *columns: Any, owned_only: bool = True) -> list[Any]:
        """Queries that, together, have a row for each way from a lock to a resource.

        In a chain, each row is from the origin of a step instead.
        """
        first = self.chain.origin if self.chain else locks
        owned = [table.c.project_id == first.c.project_id for table in self.owned if owned_only]
        return [
            sa.select(*columns).where(*locked, *self.conditions, *owned)
            for locked in ([[]] if self.chain else _WAYS_TO_BE_LOCKED)
        ]
