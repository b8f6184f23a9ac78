"""Follow a chain, in either direction."""

from __future__ import annotations

import functools
from collections.abc import Set

import sqlalchemy as sa
from neutron_lib.context import Context

from nova_port_lock.neutron.db import reads as database
from nova_port_lock.neutron.guards.links import Chain


@functools.cache
def _step(chain: Chain, onwards: bool, owned_only: bool) -> sa.Executable:
    here, there = (chain.origin, chain.target) if onwards else (chain.target, chain.origin)
    owned = here.c.project_id == there.c.project_id if owned_only else sa.true()
    wanted = here.c.id.in_(database.IDS)
    return sa.select(there.c.id).where(wanted, *chain.conditions, owned).distinct()


def _follow(context: Context, chain: Chain, ids: Set[str], step: sa.Executable) -> set[str]:
    found, newest = set(ids), set(ids)
    # The last step is the one that a link describes.
    for _ in range(chain.depth - 1):
        if newest:
            newest = {row.id for row in database.rows(context, step, ids=newest)} - found
            found |= newest
    return found


def origins_from(context: Context, chain: Chain, starts: Set[str]) -> set[str]:
    """Where the steps begin that are held from these starts."""
    return _follow(context, chain, starts, _step(chain, True, True))


def starts_before(
    context: Context, chain: Chain, origins: Set[str], owned_only: bool = True
) -> set[str]:
    """The starts from which a step with one of these origins is held."""
    return _follow(context, chain, origins, _step(chain, False, owned_only))
