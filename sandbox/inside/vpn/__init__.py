"""A service plugin that treats a router as VPNaaS does on OVN.

It stores its own resource first, and then has the L3 plugin add a route with the user's context.
"""

from typing import Any

from neutron.api import extensions
from neutron_lib.plugins import constants, directory
from neutron_lib.services import base


class Plugin(base.ServicePluginBase):
    supported_extension_aliases = ["tunnel"]
    __filter_validation_support = True

    def __init__(self) -> None:
        super().__init__()
        self._tunnels: list[dict[str, Any]] = []
        extensions.append_api_extensions_path(list(__path__))

    @classmethod
    def get_plugin_type(cls) -> str:
        return "tunnel"

    def get_plugin_description(self) -> str:
        return "Stands in for VPNaaS"

    def create_tunnel(self, context: Any, tunnel: dict[str, Any]) -> dict[str, Any]:
        stored = {"id": str(len(self._tunnels)), **tunnel["tunnel"]}
        self._tunnels.append(stored)
        routes = {"router": {"routes": [stored["route"]]}}
        directory.get_plugin(constants.L3).add_extraroutes(context, stored["router_id"], routes)
        return stored
