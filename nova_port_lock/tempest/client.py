"""Our routes, in the manner of Tempest's own network clients."""

from __future__ import annotations

from tempest.lib.common.rest_client import ResponseBody
from tempest.lib.services.network import base

from nova_port_lock import api


class PortLocksClient(base.BaseNetworkClient):
    def show_settings(self) -> ResponseBody:
        return self.show_resource(api.SETTINGS_PATH)

    def list_all(self, collection: str, **filters: object) -> list[ResponseBody]:
        """The items of every page."""
        found: list[ResponseBody] = []
        while True:
            page = self.list_resources(f"/{collection.replace('_', '-')}", **filters)
            found += page[collection]
            if not any(link["rel"] == "next" for link in page.get(f"{collection}_links", ())):
                return found
            filters["marker"] = found[-1]["id"]

    def show_port_lock(self, server_id: str, **query: str) -> ResponseBody:
        return self.show_resource(f"{api.PATH}/{server_id}", **query)

    def show_path(self, server_id: str, **query: str) -> ResponseBody:
        return self.show_resource(f"{api.PATH}/{server_id}/path", **query)

    def preview(self, *requests: object) -> ResponseBody:
        body = {"requests": requests}
        return self.create_resource(api.PREVIEW_PATH, body, expect_response_code=200)

    def delete_port_lock(self, server_id: str) -> ResponseBody:
        return self.delete_resource(f"{api.PATH}/{server_id}")

    def create_waiver(self, **fields: object) -> ResponseBody:
        return self.create_resource(api.WAIVER_PATH, {api.WAIVER: fields})

    def delete_waiver(self, waiver_id: str) -> ResponseBody:
        return self.delete_resource(f"{api.WAIVER_PATH}/{waiver_id}")

    def create_address_lock(self, **fields: object) -> ResponseBody:
        return self.create_resource(api.ADDRESS_LOCK_PATH, {api.ADDRESS_LOCK: fields})

    def delete_address_lock(self, lock_id: str) -> ResponseBody:
        return self.delete_resource(f"{api.ADDRESS_LOCK_PATH}/{lock_id}")
