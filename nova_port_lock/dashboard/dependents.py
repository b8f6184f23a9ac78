"""Neutron's own "in use", for a delete that a locked instance is in the way of.

Neutron refuses these by itself, so no lock is named, and Horizon shows some as "Unauthorized".
"""

from __future__ import annotations

import itertools
import logging
from typing import Any

import requests
from django.http import HttpRequest

from nova_port_lock import sdk
from nova_port_lock.dashboard import advice, clients

LOG = logging.getLogger(__name__)

_ERRORS = {
    "NetworkInUse": "network",
    "SubnetInUse": "subnet",
    "RouterInUse": "router",
    "SecurityGroupInUse": "security_group",
}


def _locks(request: HttpRequest, resource_type: str, resource_id: str) -> list[sdk.PortLock]:
    try:
        found = sdk.PortLock.list(
            clients.network(request), depends_on=resource_id, limit=advice.MANY
        )
        return list(itertools.islice(found, advice.MANY))
    except clients.ERRORS as error:
        LOG.warning("Unable to read the locks behind %s %s: %s", resource_type, resource_id, error)
        return []


def refusal_of(request: HttpRequest, response: requests.Response) -> sdk.Refusal | None:
    """None for any other 409."""
    try:
        error = response.json()["NeutronError"]
        resource_type = _ERRORS[error["type"]]
    except (ValueError, KeyError, TypeError):
        return None
    if response.request.method != "DELETE" or not clients.has_locks(request):
        return None
    resource_id = response.request.path_url.rpartition("/")[2]
    fields: dict[str, Any] = {
        "holder": advice.DEPENDENTS,
        "resource_type": resource_type,
        "resource": resource_id,
    }
    found = _locks(request, resource_type, resource_id)
    if found:
        lock = min(found, key=lambda each: each.locked_by != "admin")
        ways: list[dict[str, object]] = []
        if lock.locked_by == "admin" and not request.user.is_superuser:
            ways = [{"type": "ask_admin"}]
        elif len(found) == 1:
            ways = [{"type": "unlock", "server": lock.id, "detach": None}]
        fields.update(server=lock.id, locked_by=lock.locked_by, reason=lock.reason)
        fields.update(locks=len(found), ways_out=ways)
    return sdk.Refusal(error["type"], error["message"], **fields)
