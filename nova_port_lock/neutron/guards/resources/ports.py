"""A locked port can't be deleted or changed, and no other port can join its server.

A port in use stays with its server. rules.py says which ports are in use.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from nova_port_lock.neutron import messages, rules, upstream
from nova_port_lock.neutron.db import ports as lookup
from nova_port_lock.neutron.guards import automatic_addresses, changes
from nova_port_lock.neutron.guards.declaration import Entrance, Protected
from nova_port_lock.neutron.guards.findings import Finding, Holder, KnownHolders, Resource
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import (
    addresses,
    floating_ips,
    locked_ports,
    path_ports,
    vips,
)


def _create(request: Request, bodies: Iterable[Mapping[str, Any]]) -> Iterator[Finding]:
    servers = {
        (port["device_id"], port.get("project_id") or port["tenant_id"])
        for port in (body["port"] for body in bodies)
        if port.get("device_id")
    }
    for server_id in lookup.locked_servers_among(request.context, servers) if servers else ():
        holders = locked_ports.holders(request, server_id, None)
        yield Finding(Resource("port", None), holders, rules.DEVICE_ATTRIBUTES)


def _device_changes(update: Mapping[str, Any], port: rules.Port) -> set[str]:
    """Without loading the port."""
    device = {"device_id": port.device_id, "device_owner": port.device_owner}
    return changes.changed_attributes(update, device) & rules.DEVICE_ATTRIBUTES


def _update(request: Request) -> Iterator[Finding]:
    update, settings = request["port"]["port"], request.settings
    port = None if update.keys() <= settings.writable else locked_ports.row(request, request["id"])
    if port is None:
        return
    resource = Resource("port", port.id)
    if port.locked_server and port.locked_server != request.acts_for:
        current = request.once(locked_ports.get, port.id)
        update = automatic_addresses.completed(request, update, current)
        if changed := changes.changed_attributes(update, current) - settings.writable:
            consequence = messages.cannot_change(changed)
            yield from locked_ports.if_locked(request, resource, port, changed, consequence)
    # Also for a locked port: a waiver of its own lock doesn't open another server's.
    joins, changed = port.next_locked_server, _device_changes(update, port)
    if changed and joins and joins != port.locked_server:
        yield Finding(resource, locked_ports.holders(request, joins, None), changed)


def _delete(request: Request) -> Iterator[Finding]:
    port = locked_ports.row(request, request["id"])
    if port and port.locked_server:
        holders = locked_ports.holders(request, port.locked_server, port.id)
        # `server remove port` is no way out for a subport.
        attached = port.device_id.lower() == port.locked_server
        yield Finding(Resource("port", port.id), holders, needs_detach=attached)


def _take_from_server(request: Request) -> Iterator[Finding]:
    update = request.call.arguments.get("port", {}).get("port")
    if update is not None and update.keys().isdisjoint(rules.DEVICE_ATTRIBUTES):
        return
    port = locked_ports.row(request, request["id"])
    if port is None or not rules.is_in_use(port, request.settings):
        return
    changed = set() if update is None else _device_changes(update, port)
    if changed or update is None:
        resource, tagged = Resource("port", port.id), locked_ports.is_tagged(request, port.id)
        user = Holder(port.project_id, port.device_id, port=port.id, parent=resource, tagged=tagged)
        yield Finding(resource, KnownHolders(user), changed)


DELETE = Entrance(
    upstream.DELETE_PORT,
    address=addresses.delete_port,
    port=_delete,
    in_use=_take_from_server,
    path=path_ports.delete,
    admits="disassociating its floating IPs, and deleting its port forwardings",
    judges_services=True,
)
PORTS = Protected(
    "port",
    locked_ports.get,
    path=(*path_ports.NEUTRONS_OWN, vips.VIP),
    also_held=floating_ips.OWN_PORTS,
    depended_on=(locked_ports.LOCKED_PORT,),
    other_attributes=("trunk_details",),
    entrances=(
        Entrance(upstream.CREATE_PORT, port=lambda request: _create(request, [request["port"]])),
        Entrance(
            upstream.CREATE_PORTS,
            port=lambda request: _create(request, request["ports"]["ports"]),
            admits="deleting the new ports again if one fails",
        ),
        Entrance(
            upstream.UPDATE_PORT,
            address=addresses.update_port,
            port=_update,
            in_use=_take_from_server,
            path=path_ports.update,
            admits="binding its subports, and deleting the forwardings to an address that it loses",
            judges_services=True,
        ),
        DELETE,
    ),
)
