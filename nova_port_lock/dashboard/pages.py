"""Where links lead, in the dashboard that the user is in."""

from __future__ import annotations

from typing import Any

from django import urls
from django.utils.http import urlencode

from nova_port_lock.dashboard import locks
from nova_port_lock.dashboard.resources import Resource

TAB = "port_lock"
# The plugin's dialogs, as each is named in its panel.
LOCK = "instances:port_lock_lock"
UNLOCK = "instances:port_lock_unlock"
DETACH = "instances:port_lock_detach"
EXEMPT = "instances:port_lock_exempt"
HOLD = "instances:port_lock_hold"
WAIVE = "networks:port_lock_waive"
END_WAIVER = "networks:port_lock_end_waiver"
LOCK_ADDRESS = "networks:port_lock_lock_address"
UNLOCK_ADDRESS = "networks:port_lock_unlock_address"

_DETAILS = {
    "network": "networks:detail",
    "subnet": "networks:subnets:detail",
    "router": "routers:detail",
    "port": "networks:ports:detail",
}


def url(request: Any, page: str, *args: str, **query: object) -> str:
    path = urls.reverse(f"horizon:{locks.dashboard_of(request)}:{page}", args=args)
    return f"{path}?{urlencode(query, doseq=True)}" if query else str(path)


def tab(request: Any, server_id: str) -> str:
    return url(request, "instances:detail", server_id, tab=f"instance_details__{TAB}")


def _of(request: Any, resource: Resource) -> str | None:
    if resource.type in _DETAILS:
        return url(request, _DETAILS[resource.type], resource.id)
    if resource.type == "security_group":
        # The admin dashboard has no such page, and this one shows an admin any project's group.
        return str(urls.reverse("horizon:project:security_groups:detail", args=[resource.id]))
    if resource.type not in ("floatingip", "port_forwarding"):
        return None
    address = resource.fields.get("floatingip_id", resource.id)
    if locks.dashboard_of(request) == "admin":
        return url(request, "floating_ips:detail", address)
    if resource.type == "port_forwarding":
        return url(request, "floating_ip_portforwardings:show", floating_ip_id=address)
    return f"{url(request, 'floating_ips:index')}#floating_ips__row__{address}"


def of(request: Any, resource: Resource | None) -> str | None:
    """None if Horizon has no page that would show it to this user."""
    try:
        return _of(request, resource) if resource and resource.fields else None
    except urls.NoReverseMatch:
        # The operator has removed that panel.
        return None
