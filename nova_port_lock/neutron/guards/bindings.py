"""A locked port's bindings can't be changed."""

from __future__ import annotations

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.guards import ports
from nova_port_lock.neutron.guards.refusals import Guard, Refusal, Resource
from nova_port_lock.neutron.rules import Settings
from nova_port_lock.patching import Call, Target


def _change(call: Call, settings: Settings) -> Refusal | None:
    port_id = call["port_id"]
    if isinstance(port_id, dict):
        # activate() accepts this form too.
        port_id = port_id.get("port_id")
    return ports.if_locked_and_visible(
        call["context"], Resource("port", port_id), port_id, "its bindings can't be changed"
    )


GUARDS: dict[Target, Guard] = {
    upstream.CREATE_BINDING: _change,
    upstream.UPDATE_BINDING: _change,
    upstream.ACTIVATE_BINDING: _change,
    upstream.DELETE_BINDING: _change,
}
