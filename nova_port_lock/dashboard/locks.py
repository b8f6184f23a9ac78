"""Read locks and their servers' names, in a number of requests that doesn't grow with the rows."""

from __future__ import annotations

import dataclasses
import logging
from collections.abc import Collection, Iterable
from typing import Any

from django import urls
from django.utils.translation import gettext as _
from horizon.utils.memoized import memoized
from openstack import exceptions as sdk_errors
from openstack_dashboard import policy

from nova_port_lock import api, sdk
from nova_port_lock.dashboard import clients, servers
from nova_port_lock.text import printable

LOG = logging.getLogger(__name__)

# Stays because it was released.
SERVICE_ERRORS = clients.ERRORS


@dataclasses.dataclass(frozen=True)
class Holder:
    """A locked server, as a page shows it."""

    name: str
    url: str
    reason: str
    # False while port_protection is off or only audits the server's project.
    enforced: bool = True


@memoized
def _extensions(request: Any) -> set[str] | None:
    try:
        listed = clients.answer(clients.network(request).get("/extensions"))
    except clients.ERRORS as error:
        LOG.warning("Unable to list Neutron's extensions: %s", error)
        return None
    return {each["alias"] for each in listed["extensions"]}


def has_extension(request: Any, alias: str = api.ALIAS) -> bool:
    return alias in (_extensions(request) or ())


def may_have_extension(request: Any, alias: str = api.ALIAS) -> bool:
    """Also true if Neutron didn't say, so that a page never takes silence for "not locked"."""
    found = _extensions(request)
    return found is None or alias in found


@memoized
def settings(request: Any) -> sdk.PortLockSettings:
    try:
        return sdk.PortLockSettings.read(clients.network(request))
    except sdk_errors.NotFoundException:
        # Release 1.0 of the Neutron half, which always protects ports and knows no path.
        return sdk.PortLockSettings(path_protection="off")


def dashboard_of(request: Any) -> str:
    """Whose pages to link to: the admin's or the project's."""
    current = request.horizon["dashboard"]
    return "admin" if current and current.slug == "admin" else "project"


def may_lift(request: Any, project_id: str | None, set_by: str | None) -> bool:
    """Whether to offer to unlock or waive a lock, or to end a waiver. The service decides."""
    rule = ("compute", "os_compute_api:os-lock-server:unlock")
    return bool(
        policy.check([rule], request, {"project_id": project_id})
        and (set_by != "admin" or request.user.is_superuser)
    )


def of_servers(request: Any, server_ids: Iterable[str]) -> list[sdk.PortLock]:
    network = clients.network(request)
    return [
        lock for ids in sdk.in_batches(server_ids) for lock in sdk.PortLock.list(network, id=ids)
    ]


def _server_names(request: Any, locks: Collection[sdk.PortLock]) -> dict[str, str]:
    try:
        return servers.names_of_locked(request, {lock.project_id for lock in locks})
    except clients.ERRORS as error:
        LOG.warning("Showing locked servers by id, as Nova didn't list them: %s", error)
        return {}


def _locks_of_ports(request: Any, ports: Collection[Any]) -> dict[str, sdk.PortLock | None]:
    network = clients.network(request)
    locked = sdk.LockedPort.matching(network, id=[port.id for port in ports])
    locks = {lock.id: lock for lock in of_servers(request, {p.device_id for p in locked} - {""})}
    found = {port.id: locks.get(port.device_id) for port in locked}
    # Only its trunk's parent tells whose a subport is, and that may be on any network.
    subports = {port.id: port.project_id for port in locked if not found[port.id]}
    parents = {
        subport: parent.device_id
        for parent in sdk.LockedPort.matching(network, project_id=set(subports.values()) - {""})
        for subport in subports.keys() & parent.subport_ids
    }
    locks = {lock.id: lock for lock in of_servers(request, parents.values())}
    return found | {subport: locks.get(server) for subport, server in parents.items()}


def of_ports(request: Any, ports: Collection[Any]) -> dict[str, Holder | None]:
    """The holder of each locked port, by the port's id. None if the user may not read the lock."""
    found = _locks_of_ports(request, ports)
    locks = [lock for lock in found.values() if lock is not None]
    names = _server_names(request, locks) if locks else {}
    page = f"horizon:{dashboard_of(request)}:instances:detail"
    holders = {
        lock.id: Holder(
            name=names.get(lock.id) or _("%s (name unknown)") % lock.id,
            url=urls.reverse(page, args=[lock.id]),
            reason=printable(lock.reason or ""),
            enforced=settings(request).modes_for(lock.project_id)["port_protection"] == "enforce",
        )
        for lock in locks
    }
    return {port: holders[lock.id] if lock else None for port, lock in found.items()}
