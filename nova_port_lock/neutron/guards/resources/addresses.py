"""An address lock refuses only what would give its address away, by any route or cascade."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.address_locks import model
from nova_port_lock.neutron.db import address_locks as lookup
from nova_port_lock.neutron.guards import automatic_addresses, changes
from nova_port_lock.neutron.guards.findings import Finding, Holder, KnownHolders, Resource
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import locked_ports

_DELETED = "it can't be deleted"


def _found(
    resource: Resource, locks: Sequence[Any], consequence: str, attributes: Collection[str] = ()
) -> Iterator[Finding]:
    holders = [
        Holder(
            lock.project_id,
            locked_by=lock.locked_by,
            reason=lock.reason,
            parent=Resource(*model.resource_of(lock)),
            address_lock=lock.id,
        )
        for lock in locks
    ]
    if holders:
        yield Finding(resource, KnownHolders(*holders), frozenset(attributes), consequence)


def delete_floating_ip(request: Request) -> Iterator[Finding]:
    locks = lookup.of_floating_ip(request.context, request["id"])
    return _found(Resource("floatingip", request["id"]), locks, _DELETED)


def _of_port(request: Request) -> list[Any]:
    port = locked_ports.row(request, request["id"])
    return (
        lookup.carried_by_port(request.context, port.id) if port and port.has_locked_address else []
    )


def delete_port(request: Request) -> Iterator[Finding]:
    return _found(Resource("port", request["id"]), _of_port(request), "the port can't be deleted")


def _readdressing(update: Mapping[str, Any], port: Mapping[str, Any]) -> set[str]:
    harmful = changes.harmful_changes(update, port) & {"fixed_ips", "mac_address"}
    # Neutron replaces such an address when the MAC changes.
    if not any(upstream.is_made_from_mac(ip["ip_address"]) for ip in port["fixed_ips"]):
        harmful.discard("mac_address")
    return harmful


def update_port(request: Request) -> Iterator[Finding]:
    update = request["port"]["port"]
    if update.keys().isdisjoint({"fixed_ips", "mac_address"}):
        return
    if locks := _of_port(request):
        port = request.once(locked_ports.get, request["id"])
        if changed := _readdressing(automatic_addresses.completed(request, update, port), port):
            consequence = "no address can be taken from the port"
            yield from _found(Resource("port", port["id"]), locks, consequence, changed)


def delete_router(request: Request, router_id: str) -> Iterator[Finding]:
    locks = lookup.of_gateways(request.context, router_id)
    return _found(Resource("router", router_id), locks, "the router can't be deleted")


def of_gateways(
    request: Request, router_id: str, attribute: str, releases: Callable[[], bool]
) -> Iterator[Finding]:
    """`releases` loads the router, so it is asked only if there is a lock."""
    locks = lookup.of_gateways(request.context, router_id)
    if locks and releases():
        consequence = "the router's gateway can't be cleared or readdressed"
        yield from _found(Resource("router", router_id), locks, consequence, [attribute])


def of_interface(request: Request, router_id: str, key: str, which: object) -> Iterator[Finding]:
    """Neutron deletes the port of an interface, even one that a user made."""
    locks = lookup.of_interface(request.context, router_id, key, which)
    consequence = "that interface can't be removed"
    return _found(Resource("router", router_id), locks, consequence, ["interfaces"])


def within(request: Request, resource: Resource) -> Iterator[Finding]:
    """For a delete that takes some ports and their addresses along."""
    locks = lookup.within(request.context, resource.type, resource.id)
    noun = resource.type.replace("_ip", " IP")
    return _found(resource, locks, f"the {noun} can't be deleted")
