"""The port-lock API, as data in neutron-lib's format."""

import uuid
from typing import Any

from neutron_lib.api import converters
from neutron_lib.db import constants
from oslo_utils import uuidutils

from nova_port_lock import api


def _canonical_uuid(value: Any) -> Any:
    """As Nova writes it in a port's device_id. The validator rejects the rest."""
    return str(uuid.UUID(value)) if uuidutils.is_uuid_like(value) else value


ALIAS = api.ALIAS
NAME = "Port lock"
DESCRIPTION = "Protects the ports of locked servers."
UPDATED_TIMESTAMP = "2026-12-25T00:00:00-00:00"
REQUIRED_EXTENSIONS: list[str] = []
OPTIONAL_EXTENSIONS: list[str] = []
SUB_RESOURCE_ATTRIBUTE_MAP: dict[str, Any] = {}

_READ_ONLY = {"allow_post": False, "allow_put": False, "is_visible": True}
_WRITTEN = {**_READ_ONLY, "allow_post": True}
_SEARCHABLE = {"is_filter": True, "is_sort_key": True}
_PROJECT = {
    **_WRITTEN,
    **_SEARCHABLE,
    "required_by_policy": True,
    "validate": {"type:not_empty_string": constants.PROJECT_ID_FIELD_SIZE},
}

RESOURCE_ATTRIBUTE_MAP: dict[str, dict[str, dict[str, Any]]] = {
    api.COLLECTION: {
        "id": {**_READ_ONLY, **_SEARCHABLE, "primary_key": True},
        "device_id": {
            **_WRITTEN,
            **_SEARCHABLE,
            "convert_to": _canonical_uuid,
            "validate": {"type:uuid": None},
        },
        "project_id": _PROJECT,
        "tenant_id": _PROJECT,
        "locked_by": {
            **_WRITTEN,
            **_SEARCHABLE,
            "default": None,
            "validate": {"type:values": [*api.LOCKED_BY, None]},
        },
        "reason": {
            **_WRITTEN,
            **_SEARCHABLE,
            "default": None,
            "validate": {"type:string_or_none": api.MAX_REASON},
        },
        "created_at": {**_READ_ONLY, "is_sort_key": True},
        api.REVISION: {**_READ_ONLY, "is_filter": True},
    },
    "ports": {
        api.LOCKED: {**_READ_ONLY, "is_filter": True, "convert_to": converters.convert_to_boolean}
    },
}
