"""The CLI's requests. The SDK has no port locks, and drops a port's `locked`."""

from __future__ import annotations

from typing import Any
from urllib import parse

from openstack import exceptions as sdk_exceptions
from openstackclient.identity import common as identity
from osc_lib import exceptions
from oslo_utils import uuidutils

from nova_port_lock import api

_Body = dict[str, Any]


class Client:
    def __init__(self, client_manager: Any) -> None:
        self._clients = client_manager
        self._network = client_manager.network

    def require_extension(self) -> None:
        if not any(extension.alias == api.ALIAS for extension in self._network.extensions()):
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

    def locks(self, **filters: object) -> list[_Body]:
        return self._list(api.PATH, api.COLLECTION, filters)

    def lock_of(self, name_or_id: str) -> _Body:
        found = self.locks(id=self.server_id(name_or_id))
        if not found:
            raise exceptions.CommandError(f"Server {name_or_id!r} has no port lock.")
        return found[0]

    def delete(self, lock: _Body) -> None:
        sdk_exceptions.raise_from_response(self._network.delete(f"{api.PATH}/{lock['id']}"))

    def ports_under(self, lock: _Body) -> list[str]:
        query = {"device_id": lock["id"], "project_id": lock["project_id"], api.LOCKED: True}
        ids = []
        for port in self._list("/ports", "ports", query):
            subports = port.get("trunk_details", {}).get("sub_ports", [])
            ids += [port["id"], *(subport["port_id"] for subport in subports)]
        return ids

    def is_locked(self, port_id: str) -> bool | None:
        """None on a cloud without port locks."""
        response = self._network.get(f"/ports/{port_id}", params={"fields": api.LOCKED})
        locked: bool | None = response.json()["port"].get(api.LOCKED) if response.ok else None
        return locked

    def _list(self, path: str, collection: str, query: _Body) -> list[_Body]:
        items = []
        while True:
            response = self._network.get(path, params=query)
            sdk_exceptions.raise_from_response(response)
            page = response.json()
            items += page[collection]
            links = {link["rel"]: link["href"] for link in page.get(f"{collection}_links", [])}
            if not page[collection] or "next" not in links:
                return items
            query = parse.parse_qs(parse.urlsplit(links["next"]).query)
