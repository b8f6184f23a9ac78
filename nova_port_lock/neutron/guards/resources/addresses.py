"""An address lock refuses only what would give its address away, by any route or cascade."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.db import address_locks
from nova_port_lock.neutron.db.address_locks import AddressLock
from nova_port_lock.neutron.guards import changes, updates
from nova_port_lock.neutron.guards.declaration import Guard, GuardedMethod, ProtectedType
from nova_port_lock.neutron.guards.findings import Finding, Holder, KnownHolders, Resource
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import locked_ports


def _found(
    resource: Resource,
    locks: Sequence[AddressLock],
    consequence: str,
    changed: Collection[str] = (),
) -> Iterator[Finding]:
    holders = [
        Holder(
            lock.project_id,
            locked_by=lock.locked_by,
            reason=lock.reason,
            parent=Resource(lock.resource_type, lock.resource_id),
            address_lock=lock.id,
        )
        for lock in locks
    ]
    if holders:
        yield Finding(resource, KnownHolders(*holders), frozenset(changed), consequence)


def if_deleted(request: Request, resource: Resource) -> Iterator[Finding]:
    locks = address_locks.deleted_with(request.context, *resource)
    noun = "it" if resource.type == "floatingip" else f"the {resource.type.replace('_ip', ' IP')}"
    return _found(resource, locks, f"{noun} can't be deleted")


def deleting(type_: str, id_parameter: str = "id") -> Guard:
    return lambda request: if_deleted(request, Resource(type_, request[id_parameter]))


def _has_lock(request: Request) -> bool:
    port = locked_ports.row(request, request["id"])
    return bool(port and port.has_locked_address)


def delete_port(request: Request) -> Iterator[Finding]:
    if _has_lock(request):
        yield from if_deleted(request, Resource("port", request["id"]))


def update_port(request: Request) -> Iterator[Finding]:
    update = request["port"]["port"]
    if update.keys().isdisjoint({"fixed_ips", "mac_address"}) or not _has_lock(request):
        return
    port = request.once(locked_ports.get, request["id"])
    harmful = changes.harmful_changes(updates.completed(request, update, port), port)
    # Neutron replaces such an address when the MAC changes.
    from_mac = any(upstream.is_made_from_mac(ip["ip_address"]) for ip in port["fixed_ips"])
    if changed := harmful & ({"fixed_ips", "mac_address"} if from_mac else {"fixed_ips"}):
        locks = address_locks.deleted_with(request.context, "port", port["id"])
        consequence = "no address can be taken from the port"
        yield from _found(Resource("port", port["id"]), locks, consequence, changed)


def of_gateways(
    request: Request, router_id: str, attribute: str, releases: Callable[[], bool]
) -> Iterator[Finding]:
    """`releases` loads the router, so it is asked only if there is a lock."""
    locks = address_locks.deleted_with(request.context, "router", router_id)
    if locks and releases():
        consequence = "the router's gateway can't be cleared or readdressed"
        yield from _found(Resource("router", router_id), locks, consequence, [attribute])


def of_interface(request: Request, router_id: str, key: str, which: object) -> Iterator[Finding]:
    """Neutron deletes the port of an interface, even one that a user made."""
    locks = address_locks.of_interface(request.context, router_id, key, which)
    consequence = "that interface can't be removed"
    return _found(Resource("router", router_id), locks, consequence, ["interfaces"])


# No server's lock holds a local IP or a segment, but deleting one deletes ports.
LOCAL_IPS = ProtectedType(
    "local_ip", (GuardedMethod(upstream.DELETE_LOCAL_IP, address=deleting("local_ip", "lip_id")),)
)
SEGMENTS = ProtectedType(
    "segment", (GuardedMethod(upstream.DELETE_SEGMENT, address=deleting("segment", "uuid")),)
)
