"""Guard the other requests that would cut a locked port off."""

from typing import Any

from neutron_lib.plugins import directory

from nova_port_lock.neutron import lookup, rules, upstream
from nova_port_lock.neutron.guards import gate, refusals
from nova_port_lock.neutron.rules import Settings
from nova_port_lock.patching import Call, Target


def _check_port(context: Any, port_id: str, refused: str) -> None:
    port = lookup.port(context, port_id)
    if port and port.locked_server:
        refusals.require_visible_port(context, port.id)
        refusals.refuse_if_locked(context, port, refused)


def _binding(call: Call, settings: Settings) -> None:
    port_id = call["port_id"]
    if isinstance(port_id, dict):
        # activate() accepts this form too.
        port_id = port_id["port_id"]
    _check_port(call["context"], port_id, "its bindings can't be changed")


def _delete_subnet(call: Call, settings: Settings) -> None:
    port = lookup.locked_port_on_automatic_subnet(call["context"], call["id"])
    refusals.refuse_if_locked(call["context"], port, "the subnet of its address can't be deleted")


def _floating_ip(call: Call, settings: Settings) -> None:
    target = lookup.target_of_floating_ip(call["context"], call["id"])
    if target is None:
        return
    port, route = target
    update = call.arguments.get("floatingip")
    if update is None or rules.moves_floating_ip(update["floatingip"], route):
        refusals.refuse_if_locked(call["context"], port, "its floating IP can't be taken away")


def _add_router_interface(call: Call, settings: Settings) -> None:
    # A subport has no device_id, so Neutron would let a router take it.
    interface = call["interface_info"]
    if isinstance(interface, dict) and isinstance(interface.get("port_id"), str):
        _check_port(call["context"], interface["port_id"], "it can't be given to a router")


def _create_trunk(call: Call, settings: Settings) -> None:
    _check_port(call["context"], call["trunk"]["trunk"]["port_id"], "it can't be made a trunk")


def _trunk(call: Call, settings: Settings) -> None:
    context = call["context"]
    parent = lookup.parent_of_trunk(context, call["trunk_id"])
    if parent and parent.locked_server:
        # Not every controller checks policy before a subport action: a stranger gets the 404.
        directory.get_plugin("trunk").get_trunk(context, call["trunk_id"])
        refusals.refuse_if_locked(context, parent, "its trunk can't be changed")


def _update_trunk(call: Call, settings: Settings) -> None:
    if call["trunk"]["trunk"].get("admin_state_up") is False:
        trunk = directory.get_plugin("trunk").get_trunk(call["context"], call["trunk_id"])
        if trunk["admin_state_up"]:
            _trunk(call, settings)


SUBNETS: dict[Target, gate.Check] = {upstream.DELETE_SUBNET: _delete_subnet}
BINDINGS: dict[Target, gate.Check] = {
    upstream.CREATE_BINDING: _binding,
    upstream.UPDATE_BINDING: _binding,
    upstream.ACTIVATE_BINDING: _binding,
    upstream.DELETE_BINDING: _binding,
}
L3: dict[Target, gate.Check] = {
    upstream.ADD_INTERFACE: _add_router_interface,
    upstream.UPDATE_FLOATING_IP: _floating_ip,
    upstream.DELETE_FLOATING_IP: _floating_ip,
}
TRUNKS: dict[Target, gate.Check] = {
    upstream.CREATE_TRUNK: _create_trunk,
    upstream.UPDATE_TRUNK: _update_trunk,
    upstream.DELETE_TRUNK: _trunk,
    upstream.ADD_SUBPORTS: _trunk,
    upstream.REMOVE_SUBPORTS: _trunk,
}
