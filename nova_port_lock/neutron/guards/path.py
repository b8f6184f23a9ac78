"""Answer the API's questions from the links: what a lock holds, and which locks hold something."""

from __future__ import annotations

import functools
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa
from neutron_lib.context import Context

from nova_port_lock.neutron.db import reads as database
from nova_port_lock.neutron.db.models import has_tag, locks
from nova_port_lock.neutron.guards import routes as chains
from nova_port_lock.neutron.guards.links import Chain, Link

_Links = tuple[Link, ...]


def _by_chain(links: _Links) -> dict[Chain | None, _Links]:
    """None, for the links that start at the port, comes first."""
    found = dict.fromkeys([None, *(link.chain for link in links)])
    return {chain: tuple(link for link in links if link.chain is chain) for chain in found}


@functools.cache
def _all_held(links: _Links) -> sa.Executable:
    return sa.union(
        *(
            select.where((link.chain.origin if link.chain else locks).c.id.in_(database.IDS))
            for link in links
            for select in link.selects(sa.literal(link.type), link.id, has_tag(link.parent))
        )
    )


def held_by(context: Context, links: _Links, server_id: str, tag_passes: bool) -> list[Any]:
    """A lock's path, in the order of the links. `tag_passes` is for this lock."""
    exempt: dict[tuple[str, str], bool] = {}
    for chain, its_links in _by_chain(links).items():
        ids = {server_id}
        if chain:
            starts = {id_ for type_, id_ in exempt if type_ == chain.start.type}
            ids = chains.origins_from(context, chain, starts)
        for type_, id_, tagged in (
            database.rows(context, _all_held(its_links), ids=ids) if ids else ()
        ):
            exempt[type_, id_] = exempt.get((type_, id_), tag_passes) and bool(tagged)
    types = [link.type for link in links]
    return [
        {"type": type_, "id": id_, "exempt": exempt[type_, id_]}
        for type_, id_ in sorted(exempt, key=lambda key: (types.index(key[0]), key[1]))
    ]


@functools.cache
def _all_sources(links: _Links, owned_only: bool, one_project: bool) -> sa.Executable:
    """The locks that these links start from; in a chain, the origins of the steps."""
    in_project = locks.c.project_id == sa.bindparam("project") if one_project else sa.true()
    return sa.union(
        *(
            select.where(link.id.in_(database.IDS), sa.true() if link.chain else in_project)
            for link in links
            for select in link.selects(
                (link.chain.origin if link.chain else locks).c.id, owned_only=owned_only
            )
        )
    )


def servers_behind(
    context: Context, links: _Links, ids: Collection[str], project_id: str | None, owned_only: bool
) -> set[str]:
    """The servers whose locks are linked to any of these resources, whatever tag it has.

    With `project_id`, only that project's: a stranger's question is then answered from an index.
    Without `owned_only`, also those that merely depend on another project's resource.
    """

    def sources(links: _Links, ids: Collection[str]) -> set[str]:
        query = _all_sources(links, owned_only, project_id is not None)
        rows = database.rows(context, query, ids=set(ids), project=project_id) if ids else []
        return {row[0] for row in rows}

    servers: set[str] = set()
    for chain, its_links in _by_chain(links).items():
        found = sources(its_links, ids)
        if chain:
            found = sources((chain.start,), chains.starts_before(context, chain, found, owned_only))
        servers |= found
    return servers
