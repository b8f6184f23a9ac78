"""Read locks of both kinds, in a number of requests that doesn't grow with a table's rows."""

from __future__ import annotations

import dataclasses
import logging
from collections.abc import Collection, Iterable

from django.http import HttpRequest
from django.utils.translation import gettext as _
from openstack_dashboard import policy

from nova_port_lock import sdk
from nova_port_lock.dashboard import clients, pages, servers
from nova_port_lock.text import printable

LOG = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class LockedServer:
    name: str
    url: str
    reason: str
    # False while port_protection is off or only audits the server's project.
    enforced: bool


def may_lift(request: HttpRequest, project_id: str | None, set_by: str | None) -> bool:
    """Whether to offer to unlock or waive a lock, or to end a waiver. The service decides."""
    rule = ("compute", "os_compute_api:os-lock-server:unlock")
    return bool(
        policy.check([rule], request, {"project_id": project_id})
        and (set_by != "admin" or request.user.is_superuser)
    )


def of_servers(request: HttpRequest, server_ids: Iterable[str]) -> dict[str, sdk.PortLock]:
    return {lock.id: lock for lock in sdk.PortLock.list(clients.network(request), id=server_ids)}


def of_addresses(request: HttpRequest, resource_ids: Iterable[str]) -> list[sdk.AddressLock]:
    """The address locks of these resources, admins' first."""
    found = sdk.AddressLock.list(clients.network(request), resource_id=resource_ids)
    return sorted(found, key=lambda lock: lock.locked_by != "admin")


def _server_names(request: HttpRequest, locks: Collection[sdk.PortLock]) -> dict[str, str]:
    try:
        return servers.names_of_locked(request, {lock.project_id for lock in locks})
    except clients.ERRORS as error:
        LOG.warning("Showing locked servers by id, as Nova didn't list them: %s", error)
        return {}


def _of_ports(request: HttpRequest, port_ids: Iterable[str]) -> dict[str, sdk.PortLock | None]:
    network = clients.network(request)
    locked = sdk.LockedPort.matching(network, id=port_ids)
    locks = of_servers(request, {port.device_id for port in locked} - {""})
    found = {port.id: locks.get(port.device_id) for port in locked}
    # Only its trunk's parent tells whose a subport is, and that may be on any network.
    subports = {port.id: port.project_id for port in locked if not found[port.id]}
    parents = {
        subport: parent.device_id
        for parent in sdk.LockedPort.matching(network, project_id=set(subports.values()) - {""})
        for subport in subports.keys() & parent.subport_ids
    }
    locks = of_servers(request, parents.values())
    return found | {subport: locks.get(server) for subport, server in parents.items()}


def servers_of(request: HttpRequest, port_ids: Iterable[str]) -> dict[str, LockedServer | None]:
    """The server of each locked port, by the port's id. None if the user may not read the lock."""
    found = _of_ports(request, port_ids)
    locks = [lock for lock in found.values() if lock]
    names = _server_names(request, locks) if locks else {}

    def shown(lock: sdk.PortLock) -> LockedServer:
        return LockedServer(
            names.get(lock.id) or _("%s (name unknown)") % lock.id,
            pages.url(request, "instances:detail", lock.id),
            printable(lock.reason or ""),
            clients.settings(request).modes_for(lock.project_id)["port_protection"] == "enforce",
        )

    return {port: shown(lock) if lock else None for port, lock in found.items()}
