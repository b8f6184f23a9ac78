"""The port-lock-waiver API, as data in neutron-lib's format. service.py checks the values."""

from typing import Any

from neutron_lib import constants
from neutron_lib.api import converters

from nova_port_lock import api
from nova_port_lock.neutron.rest.controllers.records import PROJECT, READ_ONLY, SEARCHABLE, WRITTEN

ALIAS = api.WAIVER_ALIAS
NAME = "Port lock waiver"
DESCRIPTION = "Lets someone make a change that a server's lock would refuse, for a while."
UPDATED_TIMESTAMP = "2026-12-26T00:00:00-00:00"
REQUIRED_EXTENSIONS = [api.ALIAS]
OPTIONAL_EXTENSIONS: list[str] = []
SUB_RESOURCE_ATTRIBUTE_MAP: dict[str, Any] = {}

_FILTER_ONLY = {**READ_ONLY, "is_visible": False, "is_filter": True}

RESOURCE_ATTRIBUTE_MAP: dict[str, dict[str, dict[str, Any]]] = {
    api.WAIVERS: {
        "id": {**READ_ONLY, **SEARCHABLE, "primary_key": True},
        "project_id": PROJECT,
        "tenant_id": PROJECT,
        "resource_type": {**WRITTEN, **SEARCHABLE},
        "resource_id": {**WRITTEN, **SEARCHABLE, "default": None},
        "allow": {**WRITTEN, "default": None},
        "user_id": {**WRITTEN, **SEARCHABLE, "default": constants.ATTR_NOT_SPECIFIED},
        "reason": {**WRITTEN},
        "expires_in": {**WRITTEN, "is_visible": False, "default": api.DEFAULT_WAIVER_SECONDS},
        "expires_at": {**READ_ONLY, "is_sort_key": True},
        "created_at": {**READ_ONLY, "is_sort_key": True},
        "created_by": {**READ_ONLY, **SEARCHABLE, "required_by_policy": True},
        "granted_by": {**READ_ONLY, **SEARCHABLE, "required_by_policy": True},
        # Only in the answer to a POST.
        "warning": {**READ_ONLY},
        "ended": {**_FILTER_ONLY, "convert_to": converters.convert_to_boolean},
        "created_after": {**_FILTER_ONLY},
        "created_before": {**_FILTER_ONLY},
    }
}
