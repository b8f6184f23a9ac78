"""The address-lock API, as data in neutron-lib's format. service.py checks the values."""

from typing import Any

from nova_port_lock import api
from nova_port_lock.neutron.rest.controllers.records import PROJECT, READ_ONLY, SEARCHABLE, WRITTEN

ALIAS = api.ADDRESS_LOCK_ALIAS
NAME = "Address lock"
DESCRIPTION = (
    "Keeps the address of a floating IP, a port or a router's gateway from being released."
)
UPDATED_TIMESTAMP = "2026-12-26T00:00:00-00:00"
REQUIRED_EXTENSIONS = [api.ALIAS]
OPTIONAL_EXTENSIONS: list[str] = []
SUB_RESOURCE_ATTRIBUTE_MAP: dict[str, Any] = {}

RESOURCE_ATTRIBUTE_MAP: dict[str, dict[str, dict[str, Any]]] = {
    api.ADDRESS_LOCKS: {
        "id": {**READ_ONLY, **SEARCHABLE, "primary_key": True},
        "project_id": PROJECT,
        "tenant_id": PROJECT,
        "resource_type": {**WRITTEN, "is_filter": True},
        "resource_id": {**WRITTEN, "is_filter": True},
        "reason": {**WRITTEN, "default": None},
        "locked_by": {**READ_ONLY, **SEARCHABLE, "required_by_policy": True},
        "created_by": {**READ_ONLY, **SEARCHABLE, "required_by_policy": True},
        "created_at": {**READ_ONLY, "is_sort_key": True},
    }
}
