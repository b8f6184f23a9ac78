"""The CLI's requests: names to ids, and the SDK's resources as plain bodies."""

from __future__ import annotations

import functools
from typing import Any

from openstackclient.identity import common as identity
from osc_lib import exceptions
from oslo_utils import uuidutils

from nova_port_lock import api, sdk

_Body = dict[str, Any]
_FIELDS = (*api.Lock._fields, "id", "created_at", api.REVISION)


class Client:
    def __init__(self, client_manager: Any) -> None:
        self._clients = client_manager
        self._network = client_manager.network

    @functools.cached_property
    def _extensions(self) -> set[str]:
        return {extension.alias for extension in self._network.extensions()}

    @property
    def has_paths(self) -> bool:
        return api.PATH_ALIAS in self._extensions

    def require_extension(self) -> None:
        if api.ALIAS not in self._extensions:
            raise exceptions.CommandError(
                "This cloud has no port locks: its network service lacks the port-lock "
                "extension, so locking a server doesn't protect its ports."
            )

    def server_id(self, name_or_id: str) -> str:
        # An id isn't looked up: a stale lock outlives its server.
        if uuidutils.is_uuid_like(name_or_id):
            return name_or_id.lower()
        compute = self._clients.sdk_connection.compute
        server = compute.find_server(name_or_id, details=False)
        if server is None and "admin" in self._clients.auth_ref.role_names:
            server = compute.find_server(name_or_id, details=False, all_projects=True)
        if server is None:
            raise exceptions.CommandError(f"No server has the name or ID {name_or_id!r}.")
        return str(server.id)

    def project_id(self, name_or_id: str, domain: str | None) -> str:
        return str(identity.find_project(self._clients.identity, name_or_id, domain).id)

    def held_id(self, kind: str, name_or_id: str) -> str:
        """The id of a router, network or security_group, to filter locks by."""
        noun = kind.replace("_", " ")
        if not self.has_paths:
            raise exceptions.CommandError(
                f"This cloud can't tell which locks hold a {noun}: its network service lacks "
                f"the {api.PATH_ALIAS} extension. Ask its operator to upgrade nova-port-lock."
            )
        return str(getattr(self._network, f"find_{kind}")(name_or_id, ignore_missing=False).id)

    def locks(self, **filters: object) -> list[_Body]:
        return [
            {"tenant_id": lock.project_id, **{field: getattr(lock, field) for field in _FIELDS}}
            for lock in sdk.PortLock.list(self._network, **filters)
        ]

    def lock_of(self, name_or_id: str) -> _Body:
        found = self.locks(id=self.server_id(name_or_id))
        if not found:
            raise exceptions.CommandError(f"Server {name_or_id!r} has no port lock.")
        return found[0]

    def delete(self, lock: _Body) -> None:
        sdk.PortLock.existing(id=lock["id"]).delete(self._network)

    def ports_under(self, lock: _Body) -> list[str]:
        found = sdk.PortLock.existing(id=lock["id"], project_id=lock["project_id"])
        return list(found.port_ids(self._network))

    def path_of(self, lock: _Body) -> list[_Body]:
        path = sdk.PortLock.existing(id=lock["id"]).path(self._network)
        names = {id_: found.label for id_, found in sdk.resources_of(self._network, path).items()}
        return [
            {
                "type": each.type,
                "id": each.id,
                "name": names.get(each.id, ""),
                "exempt": each.is_exempt,
            }
            for each in path
        ]

    def path_protection(self) -> str:
        return str(sdk.PortLockSettings.read(self._network).path_protection)

    def is_locked(self, port_id: str) -> bool | None:
        """None on a cloud without port locks."""
        response = self._network.get(f"/ports/{port_id}", params={"fields": api.LOCKED})
        locked: bool | None = response.json()["port"].get(api.LOCKED) if response.ok else None
        return locked
