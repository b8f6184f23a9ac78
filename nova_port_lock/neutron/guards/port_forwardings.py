"""A locked port holds the port forwardings to it and to its VIPs."""

from __future__ import annotations

from typing import Any

from neutron_lib.plugins import constants, directory

from nova_port_lock.neutron import changes, upstream
from nova_port_lock.neutron.guards import path, updates, vips
from nova_port_lock.neutron.guards.path import PORT, Link
from nova_port_lock.neutron.guards.refusals import Guard, Refusal, Resource
from nova_port_lock.neutron.rules import Settings
from nova_port_lock.patching import Call, Target

_forwardings, _floating_ips = upstream.port_forwardings, upstream.floating_ips


def _to(port_id: Any, *conditions: Any) -> Link:
    own = [
        _forwardings.c.internal_neutron_port_id == port_id,
        _forwardings.c.floatingip_id == _floating_ips.c.id,
    ]
    return Link(
        "port_forwarding", _forwardings.c.id, "floatingip", _floating_ips, [*own, *conditions]
    )


FORWARDINGS = (_to(PORT.c.id), _to(vips.VIP.id, *vips.VIP.conditions))


def _update(call: Call, settings: Settings) -> Refusal | None:
    plugin = directory.get_plugin(constants.PORTFORWARDING)
    return updates.if_held_and_changed(
        call["context"],
        Resource("port_forwarding", call["id"]),
        FORWARDINGS,
        call["port_forwarding"]["port_forwarding"],
        changes.LABELS,
        lambda context, id_: plugin.get_floatingip_port_forwarding(
            context, id_, call["floatingip_id"]
        ),
    )


def _delete(call: Call, settings: Settings) -> Refusal | None:
    forwarding = Resource("port_forwarding", call["id"])
    return path.if_held(call["context"], forwarding, FORWARDINGS, "it can't be deleted")


PATH_GUARDS: dict[Target, Guard] = {
    upstream.UPDATE_FORWARDING: _update,
    upstream.DELETE_FORWARDING: _delete,
}
