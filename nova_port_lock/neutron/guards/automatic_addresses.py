"""Neutron keeps a port's SLAAC addresses even if an update leaves them out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from neutron_lib import constants

from nova_port_lock.neutron.db import ports as lookup
from nova_port_lock.neutron.guards import changes
from nova_port_lock.neutron.guards.request import Request

_Body = Mapping[str, Any]


def _with_kept(request: Request, body: _Body, name: str, current: _Body) -> _Body:
    try:
        entries = body[name]
        named = {entry.get("subnet_id") for entry in entries if entry.get("delete_subnet")}
        lost = changes.lost_addresses(entries, current[name])
    except changes.MALFORMED:
        return body
    candidates = [ip for ip in lost if ":" in ip["ip_address"] and ip["subnet_id"] not in named]
    if not candidates:
        return body
    automatic = request.once(lookup.automatic_subnets, [ip["subnet_id"] for ip in candidates])
    return {**body, name: [*entries, *(ip for ip in candidates if ip["subnet_id"] in automatic)]}


def completed_gateway(request: Request, gateway: Any, current: Any) -> Any:
    # With no addresses at all, the gateway keeps those that it has.
    if current and isinstance(gateway, dict) and gateway.get("external_fixed_ips"):
        return _with_kept(request, gateway, "external_fixed_ips", current)
    return gateway


def completed(request: Request, update: _Body, current: _Body) -> _Body:
    """The update of a port or a router, with those addresses spelled out."""
    if gateway := update.get(name := "external_gateway_info"):
        return {**update, name: completed_gateway(request, gateway, current[name])}
    if "fixed_ips" in update and current["device_owner"] not in constants.ROUTER_INTERFACE_OWNERS:
        return _with_kept(request, update, "fixed_ips", current)
    return update
