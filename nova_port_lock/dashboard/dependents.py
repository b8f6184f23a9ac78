"""Neutron's own "in use", for a delete that a locked instance is in the way of.

Neutron refuses these by itself, so no lock is named, and Horizon shows some as "Unauthorized".
"""

from __future__ import annotations

import itertools
import logging
from typing import Any

from nova_port_lock import api, sdk
from nova_port_lock.dashboard import advice, clients, locks

LOG = logging.getLogger(__name__)

_ERRORS = {
    "NetworkInUse": "network",
    "SubnetInUse": "subnet",
    "RouterInUse": "router",
    "SecurityGroupInUse": "security_group",
}


def _locks(request: Any, resource_type: str, resource_id: str) -> list[sdk.PortLock]:
    name = (
        api.DEPENDS_ON if locks.has_extension(request, api.DEPENDS_ALIAS) else f"{resource_type}_id"
    )
    if name != api.DEPENDS_ON and not (
        name in api.HOLDER_FILTERS and locks.has_extension(request, api.PATH_ALIAS)
    ):
        return []
    query: dict[str, Any] = {name: resource_id, "limit": advice.MANY}
    try:
        found = sdk.PortLock.list(clients.network(request), **query)
        return list(itertools.islice(found, advice.MANY))
    except clients.ERRORS as error:
        LOG.warning("Unable to read the locks behind %s %s: %s", resource_type, resource_id, error)
        return []


def refusal_of(request: Any, response: Any) -> sdk.Refusal | None:
    """None for any other 409."""
    try:
        error = response.json()["NeutronError"]
        resource_type = _ERRORS[error["type"]]
    except (ValueError, KeyError, TypeError):
        return None
    if response.request.method != "DELETE" or not locks.has_extension(request):
        return None
    resource_id = response.request.path_url.rpartition("/")[2]
    fields = {"holder": advice.DEPENDENTS, "resource_type": resource_type, "resource": resource_id}
    found = _locks(request, resource_type, resource_id)
    if found:
        lock = min(found, key=lambda each: each.locked_by != "admin")
        ways: list[dict[str, Any]] = []
        if lock.locked_by == "admin" and not request.user.is_superuser:
            ways = [{"type": "ask_admin"}]
        elif len(found) == 1:
            ways = [{"type": "unlock", "server": lock.id, "detach": None}]
        fields.update(server=lock.id, locked_by=lock.locked_by, reason=lock.reason)
        fields.update(locks=len(found), ways_out=ways)
    return sdk.Refusal(error["type"], error["message"], **fields)
