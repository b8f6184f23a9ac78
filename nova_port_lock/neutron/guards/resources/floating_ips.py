"""A locked port keeps its floating IP. Its path holds those of its VIPs and forwardings too."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from neutron_lib.context import Context
from neutron_lib.plugins import constants, directory

from nova_port_lock.neutron import rules, upstream
from nova_port_lock.neutron.db import ports as lookup
from nova_port_lock.neutron.guards import changes, updates
from nova_port_lock.neutron.guards.declaration import Entrance, Protected
from nova_port_lock.neutron.guards.findings import Finding, KnownHolders, Resource
from nova_port_lock.neutron.guards.links import PORT, Link
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import addresses, locked_ports, port_forwardings, vips

_table = upstream.floating_ips

HELD = (
    Link.of("floatingip", _table, _table.c.fixed_port_id == PORT.c.id),
    Link.of("floatingip", _table, _table.c.fixed_port_id == vips.VIP.id, *vips.VIP.conditions),
    *(link.to("floatingip", _table.c.id) for link in port_forwardings.HELD),
)
# Deleting the port that carries its address deletes the floating IP.
OWN_PORTS = tuple(link.to("port", _table.c.floating_port_id) for link in HELD)


def _get(context: Context, floating_ip_id: str) -> Mapping[str, Any]:
    plugin = directory.get_plugin(constants.L3)
    return plugin.get_floatingip(context, floating_ip_id)  # type: ignore[no-any-return]


def _body(request: Request) -> Mapping[str, Any]:
    # Neutron reads an empty update as "disassociate".
    return request["floatingip"]["floatingip"] or {"port_id": None}


def _take_from_port(request: Request) -> Iterator[Finding]:
    port, route = lookup.target_of_floating_ip(request.context, request["id"]) or (None, {})
    if port is None or not port.locked_server:
        return
    moved: set[str] = set()
    if "floatingip" in request.call.arguments:
        update = _body(request)
        moved = {name for name in update if rules.moves_floating_ip({name: update[name]}, route)}
        if not moved:
            return
    floating_ip = Resource("floatingip", request["id"])
    if holder := locked_ports.holders(request, port.locked_server, port.id).first(()):
        tagged = lookup.is_tagged(request.context, _table, request["id"])
        holders = KnownHolders(holder._replace(parent=floating_ip, tagged=tagged))
        yield Finding(floating_ip, holders, moved, "its floating IP can't be taken away")


def _update(request: Request) -> Iterator[Finding]:
    floating_ip = Resource("floatingip", request["id"])
    return updates.if_held_and_changed(
        request, floating_ip, HELD, _body(request), changes.LABELS, _get
    )


def _delete(request: Request) -> Iterator[Finding]:
    return updates.if_held(request, Resource("floatingip", request["id"]), HELD)


FLOATING_IPS = Protected(
    "floatingip",
    _get,
    path=HELD,
    entrances=(
        Entrance(upstream.UPDATE_FLOATING_IP, port=_take_from_port, path=_update),
        Entrance(
            upstream.DELETE_FLOATING_IP,
            address=addresses.delete_floating_ip,
            port=_take_from_port,
            path=_delete,
            admits="deleting its own port and its port forwardings",
        ),
    ),
)
