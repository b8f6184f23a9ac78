"""A locked port keeps its floating IP. Its path holds those of its VIPs and forwardings too."""

from __future__ import annotations

import dataclasses

from neutron_lib.plugins import constants, directory

from nova_port_lock.neutron import changes, lookup, rules, upstream
from nova_port_lock.neutron.guards import path, port_forwardings, updates, vips
from nova_port_lock.neutron.guards.path import PORT, Link
from nova_port_lock.neutron.guards.refusals import Guard, Refusal, Resource, if_locked
from nova_port_lock.neutron.rules import Settings
from nova_port_lock.patching import Call, Target

_table = upstream.floating_ips
_of_vip = [_table.c.fixed_port_id == vips.VIP.id, *vips.VIP.conditions]

FLOATING_IPS = (
    Link("floatingip", _table.c.id, "floatingip", _table, [_table.c.fixed_port_id == PORT.c.id]),
    Link("floatingip", _table.c.id, "floatingip", _table, _of_vip),
    *(link.to("floatingip", _table.c.id) for link in port_forwardings.FORWARDINGS),
)
# Deleting the port that carries its address deletes the floating IP.
OWN_PORTS = tuple(link.to("port", _table.c.floating_port_id) for link in FLOATING_IPS)


def _take_from_port(call: Call, settings: Settings) -> Refusal | None:
    context, floating_ip = call["context"], Resource("floatingip", call["id"])
    target = lookup.target_of_floating_ip(context, call["id"])
    if target is None:
        return None
    port, route = target
    update = call.arguments.get("floatingip")
    if update is not None and not rules.moves_floating_ip(update["floatingip"], route):
        return None
    refusal = if_locked(floating_ip, port, "its floating IP can't be taken away")
    return refusal and dataclasses.replace(refusal, tag=path.tag_of(context, floating_ip, _table))


def _update(call: Call, settings: Settings) -> Refusal | None:
    return updates.if_held_and_changed(
        call["context"],
        Resource("floatingip", call["id"]),
        FLOATING_IPS,
        # Neutron reads an empty update as "disassociate".
        call["floatingip"]["floatingip"] or {"port_id": None},
        changes.LABELS,
        directory.get_plugin(constants.L3).get_floatingip,
    )


def _delete(call: Call, settings: Settings) -> Refusal | None:
    floating_ip = Resource("floatingip", call["id"])
    return path.if_held(call["context"], floating_ip, FLOATING_IPS, "it can't be deleted")


GUARDS: dict[Target, Guard] = {
    upstream.UPDATE_FLOATING_IP: _take_from_port,
    upstream.DELETE_FLOATING_IP: _take_from_port,
}
PATH_GUARDS: dict[Target, Guard] = {
    upstream.UPDATE_FLOATING_IP: _update,
    upstream.DELETE_FLOATING_IP: _delete,
}
