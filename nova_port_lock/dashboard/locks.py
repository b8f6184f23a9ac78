"""Read locks of both kinds, in a number of requests that doesn't grow with a table's rows."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from django.http import HttpRequest
from django.template import loader
from django.utils.translation import gettext as _
from openstack_dashboard import policy

from nova_port_lock import api, sdk
from nova_port_lock.dashboard import clients, pages, servers
from nova_port_lock.text import printable

# Neutron's refusals stop counting locks here, and so do we.
MANY = 101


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


def _shown(
    request: HttpRequest, locks: list[sdk.PortLock], mode: str
) -> Iterator[tuple[str, Mapping[str, object]]]:
    """Each lock's id, and what _locks.html says of it."""
    projects = {lock.project_id for lock in locks}
    names = (clients.attempt(servers.names_of_locked, request, projects) if locks else None) or {}
    for lock in locks:
        yield (
            lock.id,
            {
                "name": names.get(lock.id) or _("%s (name unknown)") % lock.id,
                "url": pages.tab(request, lock.id),
                "reason": printable(lock.reason or ""),
                "enforced": clients.settings(request).modes_for(lock.project_id)[mode] == "enforce",
            },
        )


def holders(request: HttpRequest, filters: Mapping[str, Any]) -> list[Mapping[str, object]]:
    """The locked servers that have a resource on their path, by name."""
    found = sdk.PortLock.list(clients.network(request), limit=MANY, **filters)
    shown = dict(_shown(request, list(itertools.islice(found, MANY)), "path_protection"))
    return sorted(shown.values(), key=lambda each: str(each["name"]))


def _of_ports(request: HttpRequest, ids: list[str]) -> dict[str, Mapping[str, object] | None]:
    """The server of each locked port. None if the user may not read its lock."""
    network = clients.network(request)
    locked = sdk.LockedPort.matching(network, id=ids)
    server_of = {port.id: port.device_id for port in locked}
    locks = of_servers(request, set(server_of.values()) - {""})
    # Only its trunk's parent tells whose a subport is, and that may be on any network.
    subports = {port.id: port.project_id for port in locked if port.device_id not in locks}
    for parent in sdk.LockedPort.matching(network, project_id=set(subports.values()) - {""}):
        server_of.update(dict.fromkeys(subports.keys() & parent.subport_ids, parent.device_id))
    locks |= of_servers(request, {server_of[id_] for id_ in subports} - {""})
    shown = dict(_shown(request, list(locks.values()), "port_protection"))
    return {port: shown.get(server) for port, server in server_of.items()}


class OfRows:
    """What locks the rows of one table. Each kind is read at most once."""

    def __init__(self, request: HttpRequest, ids: list[str], with_ports: bool = True) -> None:
        self._request, self._with_ports = request, with_ports
        self._read: Callable[[Callable[..., object]], Any] = functools.cache(
            lambda read: clients.attempt(read, request, ids)
        )

    def needs_admin(self, server_id: str) -> bool:
        """Whether the server is known to have a lock that this user can't lift."""
        lock = (self._read(of_servers) or {}).get(server_id)
        return bool(lock and lock.locked_by == "admin" and not self._request.user.is_superuser)

    def address_locks(self, id_: str) -> list[sdk.AddressLock] | None:
        """None if Neutron can't tell."""
        found: list[sdk.AddressLock] | None = self._read(of_addresses)
        return found and [each for each in found if each.resource_id == id_]

    def render(self, resource_type: str, id_: str, with_holders: bool = False) -> str | None:
        """None for a row that is known to have no lock."""
        ports = self._read(_of_ports) if resource_type == "port" and self._with_ports else {}
        addresses = self.address_locks(id_) if resource_type in api.ADDRESS_LOCK_TYPES else []
        held: list[Mapping[str, object]] | None = []
        if with_holders and f"{resource_type}_id" in api.HOLDER_FILTERS:
            held = clients.attempt(holders, self._request, {f"{resource_type}_id": id_})
        context = {
            "needs_admin": resource_type == "server" and self.needs_admin(id_),
            "server_unknown": ports is None or held is None,
            "port_is_locked": id_ in (ports or ()),
            "server": (ports or {}).get(id_),
            "holders": held,
            "addresses_unknown": addresses is None,
            "addresses": [
                (each.locked_by, printable(each.reason or "")) for each in addresses or ()
            ],
        }
        if not any(context.values()):
            return None
        html: str = loader.render_to_string("port_lock/_locks.html", context)
        return html
