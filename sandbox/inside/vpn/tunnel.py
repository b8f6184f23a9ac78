"""POST /v2.0/tunnels, served by Neutron's older controller, as VPNaaS's routes are."""

from typing import Any

from neutron.api.v2 import resource_helper
from neutron_lib.api import extensions

_FIELD = {"allow_post": True, "allow_put": False, "is_visible": True}
_RESOURCES = {
    "tunnels": {
        "id": {**_FIELD, "allow_post": False},
        **{name: dict(_FIELD) for name in ("tenant_id", "project_id", "router_id", "route")},
    }
}


class Tunnel(extensions.ExtensionDescriptor):
    @classmethod
    def get_name(cls) -> str:
        return "Tunnel"

    @classmethod
    def get_alias(cls) -> str:
        return "tunnel"

    @classmethod
    def get_description(cls) -> str:
        return "Stands in for VPNaaS"

    @classmethod
    def get_updated(cls) -> str:
        return "2026-12-26T00:00:00-00:00"

    @classmethod
    def get_extended_resources(cls, version: str) -> Any:
        return _RESOURCES

    @classmethod
    def get_resources(cls) -> Any:
        return resource_helper.build_resource_info({"tunnels": "tunnel"}, _RESOURCES, "tunnel")
