"""Our routes, in the manner of Tempest's own network clients."""

from __future__ import annotations

from typing import Any

from tempest.lib.services.network import base

from nova_port_lock import api


class PortLocksClient(base.BaseNetworkClient):
    def show_settings(self) -> Any:
        return self.show_resource(api.SETTINGS_PATH)

    def list_port_locks(self, **filters: str) -> Any:
        return self.list_resources(api.PATH, **filters)

    def show_port_lock(self, server_id: str) -> Any:
        return self.show_resource(f"{api.PATH}/{server_id}")

    def show_path(self, server_id: str) -> Any:
        return self.show_resource(f"{api.PATH}/{server_id}/path")

    def delete_port_lock(self, server_id: str) -> Any:
        return self.delete_resource(f"{api.PATH}/{server_id}")
