"""What the cloud offers the CLI, and its locks as plain bodies."""

from __future__ import annotations

import functools
from typing import Any

from osc_lib import exceptions

from nova_port_lock import api, sdk
from nova_port_lock.osc.ids import Ids

_Body = dict[str, Any]
_FIELDS = (*api.Lock._fields, "id", "created_at", api.REVISION)


def missing(alias: str, lack: str) -> str:
    return (
        f"This cloud {lack}: its network service lacks the {alias} extension. "
        "Ask its operator to upgrade nova-port-lock."
    )


class Client:
    def __init__(self, client_manager: Any) -> None:
        self.network = client_manager.network
        self.ids = Ids(client_manager)

    @functools.cached_property
    def _extensions(self) -> set[str]:
        return {extension.alias for extension in self.network.extensions()}

    def has(self, alias: str) -> bool:
        return alias in self._extensions

    @property
    def has_paths(self) -> bool:
        return self.has(api.PATH_ALIAS)

    def require_extension(self) -> None:
        if api.ALIAS not in self._extensions:
            raise exceptions.CommandError(
                "This cloud has no port locks: its network service lacks the port-lock "
                "extension, so locking a server doesn't protect its ports."
            )

    def require(self, alias: str, lack: str) -> None:
        """Fail on an older Neutron half. `lack` goes on from "This cloud"."""
        self.require_extension()
        if not self.has(alias):
            raise exceptions.CommandError(missing(alias, lack))

    def require_paths(self, kind: str) -> None:
        self.require(api.PATH_ALIAS, f"can't tell which locks hold a {kind.replace('_', ' ')}")

    def locks(self, **filters: Any) -> list[_Body]:
        return [
            {"tenant_id": lock.project_id, **{field: getattr(lock, field) for field in _FIELDS}}
            for lock in sdk.PortLock.list(self.network, **filters)
        ]

    def lock_of(self, name_or_id: str) -> _Body:
        found = self.locks(id=self.ids.server(name_or_id))
        if not found:
            raise exceptions.CommandError(f"Server {name_or_id!r} has no port lock.")
        return found[0]

    def delete(self, lock: _Body) -> None:
        sdk.PortLock.existing(id=lock["id"]).delete(self.network)

    def ports_under(self, lock: _Body) -> list[str]:
        found = sdk.PortLock.existing(id=lock["id"], project_id=lock["project_id"])
        return list(found.port_ids(self.network))

    def path_of(self, lock: _Body) -> list[_Body]:
        path = sdk.PortLock.existing(id=lock["id"]).path(self.network)
        names = {id_: found.label for id_, found in sdk.resources_of(self.network, path).items()}
        return [
            {
                "type": each.type,
                "id": each.id,
                "name": names.get(each.id, ""),
                "exempt": each.is_exempt,
            }
            for each in path
        ]

    def settings(self) -> sdk.PortLockSettings:
        return sdk.PortLockSettings.read(self.network)

    def is_locked(self, port_id: str) -> bool | None:
        """None on a cloud without port locks."""
        response = self.network.get(f"/ports/{port_id}", params={"fields": api.LOCKED})
        locked: bool | None = response.json()["port"].get(api.LOCKED) if response.ok else None
        return locked

    # The rest stays only because it was released.

    def server_id(self, name_or_id: str) -> str:
        return self.ids.server(name_or_id)

    def project_id(self, name_or_id: str, domain: str | None) -> str:
        return self.ids.project(name_or_id, domain)

    def held_id(self, kind: str, name_or_id: str) -> str:
        self.require_paths(kind)
        return self.ids.resource(kind, name_or_id)

    def path_protection(self) -> str:
        return str(self.settings().path_protection)
