"""A locked port can't become a trunk, and its trunk can't be changed."""

from __future__ import annotations

from neutron_lib.plugins import directory

from nova_port_lock.neutron import lookup, upstream
from nova_port_lock.neutron.guards import ports
from nova_port_lock.neutron.guards.refusals import Guard, Refusal, Resource, if_locked
from nova_port_lock.neutron.rules import Settings
from nova_port_lock.patching import Call, Target


def _create(call: Call, settings: Settings) -> Refusal | None:
    port_id = call["trunk"]["trunk"]["port_id"]
    return ports.if_locked_and_visible(
        call["context"], Resource("trunk", None), port_id, "it can't be made a trunk"
    )


def _change(call: Call, settings: Settings) -> Refusal | None:
    context, trunk_id = call["context"], call["trunk_id"]
    parent = lookup.parent_of_trunk(context, trunk_id)
    refusal = if_locked(Resource("trunk", trunk_id), parent, "its trunk can't be changed")
    if refusal:
        # Not every controller checks policy before a subport action: a stranger gets the 404.
        directory.get_plugin("trunk").get_trunk(context, trunk_id)
    return refusal


def _update(call: Call, settings: Settings) -> Refusal | None:
    if call["trunk"]["trunk"].get("admin_state_up") is not False:
        return None
    refusal = _change(call, settings)
    plugin = directory.get_plugin("trunk")
    if refusal and plugin.get_trunk(call["context"], call["trunk_id"])["admin_state_up"]:
        return refusal
    return None


GUARDS: dict[Target, Guard] = {
    upstream.CREATE_TRUNK: _create,
    upstream.UPDATE_TRUNK: _update,
    upstream.DELETE_TRUNK: _change,
    upstream.ADD_SUBPORTS: _change,
    upstream.REMOVE_SUBPORTS: _change,
}
