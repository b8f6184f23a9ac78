"""Horizon's words for the API's types and attributes."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from django.utils.translation import gettext_lazy as _
from openstack_dashboard.dashboards.project.instances import tables

from nova_port_lock import api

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
    "cloud": _("the whole cloud"),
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
