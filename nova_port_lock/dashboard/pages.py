"""Where links lead, in the dashboard that the user is in, and how our cells are laid out."""

from __future__ import annotations

from django import urls
from django.http import HttpRequest
from django.utils.http import urlencode

from nova_port_lock.dashboard.resources import NamedResource

TAB = "port_lock"
# The plugin's dialogs, as each is named in its panel.
LOCK = "instances:port_lock_lock"
UNLOCK = "instances:port_lock_unlock"
DETACH = "instances:port_lock_detach"
CLEAR_TAG = "networks:port_lock_clear_tag"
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


def wrapping(data: object) -> dict[str, str]:
    """For cell_attributes_getter: a long word wraps, and leaves the other columns their room."""
    return {"style": "overflow-wrap: anywhere; min-width: 5em; max-width: 20em"}


def _dashboard_of(request: HttpRequest) -> str:
    current = request.horizon["dashboard"]
    return "admin" if current and current.slug == "admin" else "project"


def url(request: HttpRequest, page: str, *args: str, **query: object) -> str:
    path = urls.reverse(f"horizon:{_dashboard_of(request)}:{page}", args=args)
    return f"{path}?{urlencode(query, doseq=True)}" if query else str(path)


def tab(request: HttpRequest, server_id: str) -> str:
    return url(request, "instances:detail", server_id, tab=f"instance_details__{TAB}")


def from_tab(request: HttpRequest, server_id: str, page: str, *args: str, **query: object) -> str:
    """A dialog that leads back to the instance's tab."""
    return url(request, page, *args, **query, next=tab(request, server_id))


def _of(request: HttpRequest, resource: NamedResource) -> str | None:
    if resource.type in _DETAILS:
        return url(request, _DETAILS[resource.type], resource.id)
    if resource.type == "security_group":
        # The admin dashboard has no such page, and this one shows an admin any project's group.
        return str(urls.reverse("horizon:project:security_groups:detail", args=[resource.id]))
    if resource.type not in ("floatingip", "port_forwarding"):
        return None
    address = resource.fields.get("floatingip_id", resource.id)
    if _dashboard_of(request) == "admin":
        return url(request, "floating_ips:detail", address)
    if resource.type == "port_forwarding":
        return url(request, "floating_ip_portforwardings:show", floating_ip_id=address)
    return f"{url(request, 'floating_ips:index')}#floating_ips__row__{address}"


def of(request: HttpRequest, resource: NamedResource) -> str | None:
    """The page that shows a resource. None if Horizon has none for this user."""
    try:
        return _of(request, resource) if resource.fields else None
    except urls.NoReverseMatch:
        # The operator has removed that panel.
        return None
