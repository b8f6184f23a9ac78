"""The names that --long adds. Internal."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Iterator, Sequence
from typing import Any
from urllib import parse

from openstack import exceptions

from nova_port_lock import sdk

# With more ids than this, one list is quicker than a request for each.
_FEW = 10
_UNREADABLE = (exceptions.ForbiddenException, exceptions.NotFoundException)
_Pairs = Iterator[tuple[str, str]]


class Names:
    """A name is None if the caller may not read it, or if its resource is gone."""

    def __init__(self, client_manager: Any) -> None:
        self._clients = client_manager

    def add(self, rows: Sequence[dict[str, Any]], key: str, kind: str, id_key: str) -> None:
        """Give each row, as `key`, the name that belongs to its `id_key`."""
        ids = {row[id_key] for row in rows} - {None}
        found = dict(self._find(kind, ids)) if ids else {}
        for row in rows:
            row[key] = found.get(row[id_key])

    def add_resources(self, rows: Sequence[dict[str, Any]]) -> None:
        """Give each row a `resource_name`, by its `resource_type` and `resource_id`."""
        by_type = collections.defaultdict(list)
        for row in rows:
            by_type[row["resource_type"]].append(row)
        for kind, some in by_type.items():
            self.add(some, "resource_name", kind, "resource_id")

    def _find(self, kind: str, ids: set[str]) -> _Pairs:
        if kind == "server":
            return self._servers(ids)
        if kind == "project":
            return self._projects(ids)
        if kind == "user":
            return self._users(ids)
        entries = [sdk.PathEntry(type=kind, id=id_) for id_ in ids]
        found = sdk.resources_of(self._clients.network, entries)
        return ((id_, each.label) for id_, each in found.items())

    def _servers(self, ids: set[str]) -> _Pairs:
        compute, left = self._clients.sdk_connection.compute, set(ids)
        if len(ids) > _FEW:
            everywhere = {"all_projects": True} if self._is_admin else {}
            with contextlib.suppress(*_UNREADABLE):
                for server in compute.servers(details=False, **everywhere):
                    yield server.id, server.name
                    left.discard(server.id)
                    if not left:
                        break
                return
        yield from self._each(compute.get_server, left)

    @property
    def _is_admin(self) -> bool:
        return "admin" in self._clients.auth_ref.role_names

    def _projects(self, ids: set[str]) -> _Pairs:
        token = self._clients.auth_ref
        yield token.project_id, token.project_name
        if others := ids - {token.project_id}:
            identity = self._clients.sdk_connection.identity
            if len(others) <= _FEW:
                yield from self._each(identity.get_project, others)
                return
            with contextlib.suppress(*_UNREADABLE):
                yield from ((project.id, project.name) for project in identity.projects())

    def _users(self, ids: set[str]) -> _Pairs:
        token = self._clients.auth_ref
        yield token.user_id, token.username
        # Never a list: behind Keystone there may be a company's whole directory.
        if others := ids - {token.user_id}:
            yield from self._each(self._clients.sdk_connection.identity.get_user, others)

    @staticmethod
    def _each(get: Any, ids: set[str]) -> _Pairs:
        for id_ in ids:
            with contextlib.suppress(*_UNREADABLE):
                # Quoted, as the id in a waiver is whatever its creator typed.
                yield id_, get(parse.quote(id_, safe="")).name
