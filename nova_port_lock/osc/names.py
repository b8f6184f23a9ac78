"""The names that --long adds."""

from __future__ import annotations

import argparse
import collections
import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence

from openstack import exceptions, resource
from openstack.identity.v3.project import Project

from nova_port_lock import sdk
from nova_port_lock.osc.client import Client
from nova_port_lock.osc.output import Row

# For each key of a row that has an id: the heading of its name, and the type of what it names.
_COLUMNS = {
    "device_id": ("Server Name", "server"),
    "server": ("Server Name", "server"),
    "resource_id": ("Resource Name", None),
    "project_id": ("Project Name", "project"),
    "user_id": ("User Name", "user"),
    "created_by": ("Creator Name", "user"),
}
# With more ids than this, one list is quicker than a request for each.
_FEW = 10
_UNREADABLE = (exceptions.ForbiddenException, exceptions.NotFoundException)


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--long", action="store_true", help="Add the names that you may read")


def _read(
    ids: set[str],
    get: Callable[[str], resource.Resource],
    everything: Iterable[resource.Resource] | None = None,
) -> Iterator[tuple[str, str]]:
    if everything is not None and len(ids) > _FEW:
        left = set(ids)
        with contextlib.suppress(*_UNREADABLE):
            for each in everything:
                yield each.id, each.name
                left.discard(each.id)
                if not left:
                    break
            return
    # A waiver's user is whatever its creator typed, and older SDKs put it into the URL as it is.
    for id_ in (each for each in ids if "/" not in each):
        with contextlib.suppress(*_UNREADABLE):
            found = get(id_)
            yield found.id, found.name


def _names(client: Client, kind: str, ids: set[str]) -> dict[str | None, str | None]:
    token, connection = client.token, client.connection
    if kind == "server":
        everywhere = client.has_admin_role
        servers = connection.compute.servers(details=False, all_projects=everywhere)
        return dict(_read(ids, connection.compute.get_server, servers))
    if kind not in ("project", "user"):
        found = sdk.resources_of(client.network, (sdk.PathEntry(type=kind, id=id_) for id_ in ids))
        return {id_: each.label for id_, each in found.items()}
    names = {token.project_id: token.project_name, token.user_id: token.username}
    if others := {id_ for id_ in ids if id_ not in names}:
        keystone = connection.identity
        # Users are never listed: behind Keystone there may be a company's whole directory.
        everything = Project.list(keystone) if kind == "project" else None
        names.update(_read(others, getattr(keystone, f"get_{kind}"), everything))
    return names


def add(client: Client, rows: Sequence[Row], keys: Iterable[str]) -> dict[str, str]:
    """Give the rows a name for each id under those keys, and return the new columns' headings.

    A name is None if the caller may not read it, or if its resource is gone.
    """
    columns = {key: column for key, column in _COLUMNS.items() if key in keys}
    cells = collections.defaultdict(list)
    for row in rows:
        for key, (heading, kind) in columns.items():
            row[heading] = None
            if row[key]:
                cells[str(kind or row["resource_type"])].append((row, heading, str(row[key])))
    for kind, some in cells.items():
        names = _names(client, kind, {id_ for _, _, id_ in some})
        for row, heading, id_ in some:
            row[heading] = names.get(id_)
    return {heading: heading for heading, _ in columns.values()}
