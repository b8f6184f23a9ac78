"""A locked port holds the port forwardings to it and to its VIPs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from neutron_lib.plugins import constants, directory

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.guards import changes, updates
from nova_port_lock.neutron.guards.declaration import Entrance, Protected
from nova_port_lock.neutron.guards.findings import Finding, Resource
from nova_port_lock.neutron.guards.links import PORT, Link
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import vips

_forwardings, _floating_ips = upstream.port_forwardings, upstream.floating_ips


def _to(port_id: Any, *conditions: Any) -> Link:
    return Link.of("floatingip", _floating_ips, *conditions).to(
        "port_forwarding",
        _forwardings.c.id,
        _forwardings.c.internal_neutron_port_id == port_id,
        _forwardings.c.floatingip_id == _floating_ips.c.id,
    )


HELD = (_to(PORT.c.id), _to(vips.VIP.id, *vips.VIP.conditions))


def _update(request: Request) -> Iterator[Finding]:
    plugin = directory.get_plugin(constants.PORTFORWARDING)
    return updates.if_held_and_changed(
        request,
        Resource("port_forwarding", request["id"]),
        HELD,
        request["port_forwarding"]["port_forwarding"],
        changes.LABELS,
        lambda context, id_: plugin.get_floatingip_port_forwarding(
            context, id_, request["floatingip_id"]
        ),
    )


def _delete(request: Request) -> Iterator[Finding]:
    return updates.if_held(request, Resource("port_forwarding", request["id"]), HELD)


FORWARDINGS = Protected(
    "port_forwarding",
    None,
    path=HELD,
    entrances=(
        Entrance(upstream.UPDATE_FORWARDING, path=_update),
        Entrance(upstream.DELETE_FORWARDING, path=_delete),
    ),
)
