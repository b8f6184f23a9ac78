"""The other ports on a path, Neutron's own and VIPs, can't be disabled, readdressed or deleted."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa
from neutron_lib import constants
from neutron_lib.plugins import directory

from nova_port_lock.neutron import database, model, rules, upstream
from nova_port_lock.neutron.guards import floating_ips, networks, path, routers, updates, vips
from nova_port_lock.neutron.guards.refusals import Guard, Refusal, Resource
from nova_port_lock.neutron.rules import Settings
from nova_port_lock.patching import Call, Target

_DEVICE = sa.select(model.ports.c.device_id, model.ports.c.device_owner).where(
    model.ports.c.id == sa.bindparam("id")
)
_NEUTRONS_OWN = (routers.INTERFACE, routers.GATEWAY, networks.SERVING_PORT)
_IDENTITY = frozenset({"fixed_ips", *rules.DEVICE_ATTRIBUTES})
# A VIP port carries no traffic itself, so these do nothing there.
_WIRING = frozenset(
    {"admin_state_up", "mac_address", "port_security_enabled", "security_groups", "qos_policy_id"}
)


def _links(context: Any, port_id: str) -> tuple[path.Link, ...]:
    """Those that could hold a port of its kind. Most ports are a server's, and have none."""
    # Neutron changes its own ports in the course of other work, such as moving
    # an agent or adding a subnet. Only a request for the port itself is judged.
    port = (
        database.first(context, _DEVICE, id=port_id) if upstream.serves_a_port_request() else None
    )
    if port is None or (port.device_id and rules.is_compute_owner(port.device_owner)):
        return ()
    if port.device_owner == constants.DEVICE_OWNER_FLOATINGIP:
        return floating_ips.OWN_PORTS
    if port.device_owner.startswith(constants.DEVICE_OWNER_NETWORK_PREFIX):
        return _NEUTRONS_OWN
    return (vips.VIP,)


def _update(call: Call, settings: Settings) -> Refusal | None:
    request: Mapping[str, Any] = call["port"]["port"]
    judged = request.keys() & (_IDENTITY | _WIRING)
    if request.get("admin_state_up") is True:
        judged.remove("admin_state_up")
    links = _links(call["context"], call["id"]) if judged else ()
    if not links:
        return None
    if links == (vips.VIP,):
        judged &= _IDENTITY
    return updates.if_held_and_changed(
        call["context"],
        Resource("port", call["id"]),
        links,
        request,
        request.keys() - judged,
        directory.get_plugin().get_port,
    )


def _delete(call: Call, settings: Settings) -> Refusal | None:
    context, port = call["context"], Resource("port", call["id"])
    links = _links(context, call["id"])
    return path.if_held(context, port, links, "it can't be deleted") if links else None


PATH_GUARDS: dict[Target, Guard] = {upstream.UPDATE_PORT: _update, upstream.DELETE_PORT: _delete}
