"""Horizon's words for the API's types, attributes, states, users and times."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from django.http import HttpRequest
from django.template import defaultfilters
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from horizon.utils import filters, memoized
from openstack_dashboard.api import keystone
from openstack_dashboard.dashboards.project.instances import tables

from nova_port_lock import api, sdk
from nova_port_lock.dashboard import clients
from nova_port_lock.text import printable

# As they stand within a sentence.
_TYPES = {
    "network": _("network"),
    "subnet": _("subnet"),
    "router": _("router"),
    "port": _("port"),
    "trunk": _("trunk"),
    "security_group": _("security group"),
    "security_group_rule": _("rule"),
    "address_group": _("address group"),
    "port_forwarding": _("port forwarding"),
    "floatingip": _("floating IP"),
    "qos_policy": _("QoS policy"),
    "server": _("instance"),
    "project": _("project"),
}
WIDE = {"server": _("This instance"), "project": _("This project"), "cloud": _("The whole cloud")}
STATES = {
    "held": _("Held"),
    "waived": _("Held, with a waiver"),
    "exempt": _("Exempt"),
    "audited": _("Audited only"),
    "off": _("Not held"),
    "foreign": _("Not held: another project owns it"),
}
OUTCOMES = {
    "refused": _("Refused"),
    "audited": _("Passed, and audited"),
    "waived": _("Passed by a waiver"),
    "exempt": _("Passed by the tag"),
    "break_glass": _("Break-glass"),
}
_ATTRIBUTES = {
    "admin_state_up": _("admin state"),
    "allowed_address_pairs": _("allowed address pairs"),
    "binding:host_id": _("host"),
    "binding:vnic_type": _("VNIC type"),
    "device_id": _("device ID"),
    "device_owner": _("device owner"),
    "distributed": _("router type"),
    "dns_nameservers": _("DNS name servers"),
    "enable_dhcp": _("DHCP setting"),
    "external_gateway_info": _("gateway"),
    "external_gateways": _("gateways"),
    "external_port": _("external port"),
    "external_port_range": _("external ports"),
    "fixed_ip_address": _("mapped fixed IP address"),
    "fixed_ips": _("fixed IPs"),
    "gateway_ip": _("gateway IP"),
    "host_routes": _("host routes"),
    "interfaces": _("interfaces"),
    "internal_ip_address": _("internal IP address"),
    "internal_port": _("internal port"),
    "internal_port_id": _("target port"),
    "internal_port_range": _("internal ports"),
    "mac_address": _("MAC address"),
    "mac_learning_enabled": _("MAC learning state"),
    "mtu": _("MTU"),
    "port_id": _("association"),
    "port_security_enabled": _("port security"),
    "qos_policy_id": _("QoS policy"),
    "router:external": _("external network setting"),
    "routes": _("static routes"),
    "security_groups": _("security groups"),
    "sub_ports": _("subports"),
    "trunk_details": _("trunk"),
}


def noun(resource_type: str) -> str:
    return str(_TYPES.get(resource_type) or resource_type.replace("_", " "))


def status(name: str) -> str:
    """An instance's status, as its table shows it."""
    return str(dict(tables.STATUS_DISPLAY_CHOICES).get(name.lower(), name))


@memoized.memoized
def user(request: HttpRequest, user_id: str) -> str:
    if user_id == request.user.id:
        return str(_("You"))
    # Only an admin may ask Keystone for another user's name.
    found = request.user.is_superuser and clients.attempt(
        keystone.user_get, request, user_id, False
    )
    return printable(found.name if found else user_id)


def moment(timestamp: str) -> str:
    local = timezone.localtime(filters.parse_isotime(timestamp))
    return str(defaultfilters.date(local, "Y-m-d H:i T"))


def reason_of(waiver: sdk.PortLockWaiver) -> str:
    return str(_("(hidden)")) if waiver.reason is None else printable(waiver.reason)


def attributes(names: Iterable[str]) -> str:
    return ", ".join(str(_ATTRIBUTES.get(name) or name) for name in names)


def allowed(resource_type: str, names: Collection[str] | None) -> str:
    """What a waiver's `allow` lets through."""
    if names is None:
        return str(_("Any change"))
    deleting = _("Deleting rules") if resource_type == "security_group" else _("Deleting")
    changed = [name for name in names if name != api.ALLOW_DELETE]
    parts = [str(deleting)] if api.ALLOW_DELETE in names else []
    if changed:
        parts.append(_("Changing the %s") % attributes(changed))
    return "; ".join(parts)
