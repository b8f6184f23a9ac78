"""A locked port keeps its floating IP. Its path holds those of its VIPs and forwardings too."""

from __future__ import annotations

from collections.abc import Iterator

from neutron_lib.plugins import constants

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.db import ports
from nova_port_lock.neutron.guards import changes, updates
from nova_port_lock.neutron.guards.declaration import GuardedMethod, ProtectedType
from nova_port_lock.neutron.guards.findings import Finding, KnownHolders, Resource
from nova_port_lock.neutron.guards.links import PORT, Link
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import addresses, locked_ports, port_forwardings, vips
from nova_port_lock.neutron.upstream import Body, Getter

_get = Getter("get_floatingip", constants.L3)
_table = upstream.floating_ips

_OWN = Link.of("floatingip", _table, _table.c.fixed_port_id == PORT.c.id)
HELD = (
    _OWN,
    Link.of("floatingip", _table, _table.c.fixed_port_id == vips.VIP.id, *vips.VIP.conditions),
    *(link.to("floatingip", _table.c.id) for link in port_forwardings.HELD),
)
# Deleting the port that carries its address deletes the floating IP.
OWN_PORTS = tuple(link.to("port", _table.c.floating_port_id) for link in HELD)


def _body(request: Request) -> Body:
    # Neutron reads an empty update as "disassociate".
    return request["floatingip"]["floatingip"] or {"port_id": None}


def _take_from_port(request: Request) -> Iterator[Finding]:
    port, route = ports.behind_floating_ip(request.context, request["id"]) or (None, {})
    if port is None or not port.locked_server:
        return
    moved: set[str] = set()
    if "floatingip" in request.arguments:
        moved = {name for name, new in _body(request).items() if route.get(name, new) != new}
        if not moved:
            return
    floating_ip = Resource("floatingip", request["id"])
    if holder := locked_ports.holders(request, port.locked_server, port.id).first(()):
        tagged = locked_ports.has_tag(request, floating_ip)
        holders = KnownHolders(holder._replace(parent=floating_ip, tagged=tagged))
        yield Finding(floating_ip, holders, moved, "its floating IP can't be taken away")


def _update(request: Request) -> Iterator[Finding]:
    floating_ip = Resource("floatingip", request["id"])
    return updates.if_held_and_changed(
        request, floating_ip, HELD, _body(request), changes.LABELS, _get
    )


def _delete(request: Request) -> Iterator[Finding]:
    return updates.if_held(request, Resource("floatingip", request["id"]), HELD)


FLOATING_IPS = ProtectedType(
    "floatingip",
    getter=_get,
    path=HELD,
    with_port=(_OWN,),
    methods=(
        GuardedMethod(upstream.UPDATE_FLOATING_IP, port=_take_from_port, path=_update),
        GuardedMethod(
            upstream.DELETE_FLOATING_IP,
            address=addresses.deleting("floatingip"),
            port=_take_from_port,
            path=_delete,
        ),
    ),
)
