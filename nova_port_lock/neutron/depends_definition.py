"""The port-lock-depends-on API, as data in neutron-lib's format. Internal."""

from typing import Any

from nova_port_lock import api

ALIAS = api.DEPENDS_ALIAS
NAME = "Port lock dependencies"
DESCRIPTION = "Finds the locked servers whose traffic depends on a resource, whoever owns it."
UPDATED_TIMESTAMP = "2026-12-26T00:00:00-00:00"
REQUIRED_EXTENSIONS = [api.ALIAS]
OPTIONAL_EXTENSIONS: list[str] = []
SUB_RESOURCE_ATTRIBUTE_MAP: dict[str, Any] = {}

_FILTER_ONLY = {"allow_post": False, "allow_put": False, "is_visible": False, "is_filter": True}
RESOURCE_ATTRIBUTE_MAP = {api.COLLECTION: {api.DEPENDS_ON: _FILTER_ONLY}}
