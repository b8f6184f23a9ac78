"""Read locks and their servers' names, in a number of requests that doesn't grow with the rows."""

from __future__ import annotations

import dataclasses
import logging
from collections.abc import Collection, Iterable
from typing import Any

from django import urls
from keystoneauth1 import exceptions as keystoneauth_errors
from novaclient import exceptions as nova_errors
from openstack import exceptions as sdk_errors
from openstack_dashboard.api import _nova, neutron
from requests import exceptions as requests_errors

from nova_port_lock import api, sdk
from nova_port_lock.text import printable

LOG = logging.getLogger(__name__)

# We report these ourselves: Horizon's handler takes any HTTP error of the SDK for "unauthorized".
SERVICE_ERRORS = (
    sdk_errors.SDKException,
    keystoneauth_errors.ClientException,
    nova_errors.ClientException,
    requests_errors.RequestException,
)
# The first microversion that filters servers by `locked`.
_NOVA_VERSION = "2.73"


@dataclasses.dataclass(frozen=True)
class Holder:
    """A locked server, as a page shows it."""

    name: str
    # None if Nova no longer lists it as locked.
    url: str | None
    reason: str


def has_extension(request: Any, alias: str = api.ALIAS) -> bool:
    return bool(neutron.is_extension_supported(request, alias))


def dashboard_of(request: Any) -> str:
    """Whose pages to link to: the admin's or the project's."""
    current = request.horizon["dashboard"]
    return "admin" if current and current.slug == "admin" else "project"


def of_servers(request: Any, server_ids: Iterable[str]) -> list[sdk.PortLock]:
    network = neutron.networkclient(request)
    return [
        lock for ids in sdk.in_batches(server_ids) for lock in sdk.PortLock.list(network, id=ids)
    ]


def _server_names(request: Any, locks: Collection[sdk.PortLock]) -> dict[str, str]:
    projects = {lock.project_id for lock in locks}
    search: dict[str, object] = {"locked": True}
    if projects != {request.user.project_id}:
        search["all_tenants"] = True
        if len(projects) == 1:
            search["tenant_id"] = projects.pop()
    try:
        nova = _nova.novaclient(request, _NOVA_VERSION)
        servers = nova.servers.list(detailed=False, search_opts=search, limit=-1)
    except SERVICE_ERRORS as error:
        LOG.warning("Showing locked servers by id, as Nova didn't list them: %s", error)
        return {}
    return {server.id: server.name for server in servers}


def _servers_of_ports(request: Any, ports: Collection[Any]) -> dict[str, str]:
    network = neutron.networkclient(request)
    locked = [
        port
        for ids in sdk.in_batches(port.id for port in ports)
        for port in sdk.LockedPort.matching(network, id=ids)
    ]
    servers = {p.id: p.device_id for p in locked if p.device_owner.startswith("compute:")}
    subports = {port.id: port.project_id for port in locked if port.id not in servers}
    # Only its trunk's parent tells whose a subport is, and that may be on any network.
    for projects in sdk.in_batches(subports.values()):
        for parent in sdk.LockedPort.matching(network, project_id=projects):
            servers.update(dict.fromkeys(subports.keys() & parent.subport_ids, parent.device_id))
    return {port.id: servers.get(port.id, "") for port in locked}


def of_ports(request: Any, ports: Collection[Any]) -> dict[str, Holder | None]:
    """The holder of each locked port, by the port's id. None if the user may not read the lock."""
    servers = _servers_of_ports(request, ports)
    locks = of_servers(request, filter(None, servers.values()))
    names = _server_names(request, locks) if locks else {}
    page = f"horizon:{dashboard_of(request)}:instances:detail"
    holders = {
        lock.id: Holder(
            name=printable(names.get(lock.id) or lock.id),
            url=urls.reverse(page, args=[lock.id]) if lock.id in names else None,
            reason=printable(lock.reason or ""),
        )
        for lock in locks
    }
    return {port: holders.get(server) for port, server in servers.items()}
