"""The port-lock-path API, as data in neutron-lib's format."""

from typing import Any

from nova_port_lock import api

ALIAS = api.PATH_ALIAS
NAME = "Port lock path"
DESCRIPTION = "Extends a server's lock to the networks, routers and rules that its traffic needs."
UPDATED_TIMESTAMP = "2026-12-25T00:00:00-00:00"
REQUIRED_EXTENSIONS = [api.ALIAS]
OPTIONAL_EXTENSIONS: list[str] = []
SUB_RESOURCE_ATTRIBUTE_MAP: dict[str, Any] = {}

_FILTER_ONLY = {"allow_post": False, "allow_put": False, "is_visible": False, "is_filter": True}
RESOURCE_ATTRIBUTE_MAP = {api.COLLECTION: dict.fromkeys(api.HOLDER_FILTERS, _FILTER_ONLY)}
