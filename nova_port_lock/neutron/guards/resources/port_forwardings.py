"""A locked port holds the port forwardings to it and to its VIPs."""

from __future__ import annotations

from collections.abc import Iterator

from neutron_lib.plugins import constants

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.db.reads import Column, Condition
from nova_port_lock.neutron.guards import changes, updates
from nova_port_lock.neutron.guards.declaration import GuardedMethod, ProtectedType
from nova_port_lock.neutron.guards.findings import Finding, Resource
from nova_port_lock.neutron.guards.links import PORT, Link
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import vips
from nova_port_lock.neutron.upstream import Getter

_get = Getter("get_floatingip_port_forwarding", constants.PORTFORWARDING)
_forwardings, _floating_ips = upstream.port_forwardings, upstream.floating_ips


def _to(port_id: Column, *conditions: Condition) -> Link:
    return Link.of("floatingip", _floating_ips, *conditions).to(
        "port_forwarding",
        _forwardings.c.id,
        _forwardings.c.internal_neutron_port_id == port_id,
        _forwardings.c.floatingip_id == _floating_ips.c.id,
    )


HELD = (_to(PORT.c.id), _to(vips.VIP.id, *vips.VIP.conditions))


def _update(request: Request) -> Iterator[Finding]:
    forwarding = Resource("port_forwarding", request["id"])
    update = request["port_forwarding"]["port_forwarding"]
    ids = request["id"], request["floatingip_id"]
    return updates.if_held_and_changed(
        request, forwarding, HELD, update, changes.LABELS, _get, *ids
    )


def _delete(request: Request) -> Iterator[Finding]:
    return updates.if_held(request, Resource("port_forwarding", request["id"]), HELD)


FORWARDINGS = ProtectedType(
    "port_forwarding",
    path=HELD,
    methods=(
        GuardedMethod(upstream.UPDATE_FORWARDING, path=_update),
        GuardedMethod(upstream.DELETE_FORWARDING, path=_delete),
    ),
)
