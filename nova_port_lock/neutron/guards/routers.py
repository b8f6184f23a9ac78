"""A locked port holds each router on its subnets: that interface, the gateways and the routes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from neutron_lib import constants
from neutron_lib.plugins import constants as plugins
from neutron_lib.plugins import directory

from nova_port_lock.neutron import changes, upstream
from nova_port_lock.neutron.guards import path, ports, prefetch, updates
from nova_port_lock.neutron.guards.path import PORT, Link
from nova_port_lock.neutron.guards.refusals import Guard, Refusal, Resource
from nova_port_lock.neutron.rules import Settings
from nova_port_lock.patching import Call, Target

_routers = upstream.routers
_interface, _gateway = (upstream.router_ports.alias(name) for name in ("interface", "gateway"))
_ours, _theirs = (upstream.addresses.alias(name) for name in ("locked_address", "router_address"))

ROUTER = Link(
    "router",
    _routers.c.id,
    "router",
    _routers,
    [
        _ours.c.port_id == PORT.c.id,
        _theirs.c.subnet_id == _ours.c.subnet_id,
        _interface.c.port_id == _theirs.c.port_id,
        _interface.c.port_type != constants.DEVICE_OWNER_ROUTER_GW,
        _routers.c.id == _interface.c.router_id,
    ],
)
INTERFACE = ROUTER.to("port", _interface.c.port_id)
GATEWAY = ROUTER.to(
    "port",
    _gateway.c.port_id,
    _gateway.c.router_id == _routers.c.id,
    _gateway.c.port_type == constants.DEVICE_OWNER_ROUTER_GW,
)
# In the order in which Neutron looks at a request to remove an interface.
_ROUTER_THROUGH = {
    "port_id": ROUTER.to("router", ROUTER.id, _interface.c.port_id == sa.bindparam("which")),
    "subnet_id": ROUTER.to("router", ROUTER.id, _theirs.c.subnet_id == sa.bindparam("which")),
}

# The hints only say which agents may serve the router.
_HARMLESS = changes.LABELS | {"availability_zone_hints"}


def _read(context: Any, router_id: str | None) -> Any:
    """Neutron may check no policy before a router's action: a stranger gets this call's 404."""
    read = directory.get_plugin(plugins.L3).get_router
    return prefetch.kept_or_read(context, Resource("router", router_id), read)


def _add_interface(call: Call, settings: Settings) -> Refusal | None:
    """A subport has no device_id, so Neutron would let a router take it."""
    interface = call["interface_info"]
    if not isinstance(interface, dict) or "port_id" not in interface:
        return None
    return ports.if_locked_and_visible(
        call["context"],
        Resource("router", call["router_id"]),
        interface["port_id"],
        "it can't be given to a router",
    )


def _remove_interface(call: Call, settings: Settings) -> Refusal | None:
    context, interface = call["context"], call["interface_info"]
    router = Resource("router", call["router_id"])
    for key, link in _ROUTER_THROUGH.items():
        if isinstance(interface, dict) and key in interface:
            consequence = "that interface can't be removed"
            held = path.if_held(context, router, (link,), consequence, which=interface[key])
            return held if held and _read(context, router.id) else None
    return None


def _update(call: Call, settings: Settings) -> Refusal | None:
    router = Resource("router", call["id"])
    return updates.if_held_and_changed(
        call["context"], router, (ROUTER,), call["router"]["router"], _HARMLESS, _read
    )


def _action(attribute: str, harms: Callable[[Any, Any], bool]) -> Guard:
    """For an action that edits one list. `harms` gets the request's list and the router."""

    def guard(call: Call, settings: Settings) -> Refusal | None:
        context, router = call["context"], Resource("router", call["router_id"])
        held = path.if_held(context, router, (ROUTER,), f"its {attribute} can't be changed")
        if held is None:
            return None
        current = _read(context, router.id)
        try:
            entries = call["body"]["router"][attribute]
        except (KeyError, TypeError):
            # With no list, Neutron has nothing to act on.
            return None
        try:
            return held if harms(entries, current) else None
        except changes.MALFORMED:
            return held

    return guard


def _adds_a_route(entries: Any, router: Any) -> bool:
    return bool(changes.routes(entries) - changes.routes(router["routes"]))


def _removes_a_route(entries: Any, router: Any) -> bool:
    return bool(changes.routes(entries) & changes.routes(router["routes"]))


def _adds_a_second_gateway(entries: Any, router: Any) -> bool:
    """Like a new route, it diverts traffic. And its enable_snat is the whole router's."""
    return bool(entries and router["external_gateway_info"])


def _changes_the_gateways(entries: Any, router: Any) -> bool:
    """Neutron keeps SNAT and QoS with the first gateway only."""
    if not router["external_gateway_info"]:
        return False
    current = [router["external_gateway_info"], *router["external_gateways"][1:]]
    return len(entries) != len(current) or not all(map(changes.keeps_gateway, entries, current))


GUARDS: dict[Target, Guard] = {upstream.ADD_INTERFACE: _add_interface}
PATH_GUARDS: dict[Target, Guard] = {
    upstream.UPDATE_ROUTER: _update,
    upstream.REMOVE_INTERFACE: _remove_interface,
}
ROUTE_GUARDS: dict[Target, Guard] = {
    upstream.ADD_ROUTES: _action("routes", _adds_a_route),
    upstream.REMOVE_ROUTES: _action("routes", _removes_a_route),
}
GATEWAY_GUARDS: dict[Target, Guard] = {
    upstream.ADD_GATEWAYS: _action("external_gateways", _adds_a_second_gateway),
    upstream.UPDATE_GATEWAYS: _action("external_gateways", _changes_the_gateways),
    upstream.REMOVE_GATEWAYS: _action("external_gateways", lambda entries, _: bool(entries)),
}
