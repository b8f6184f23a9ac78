"""The provider's values as Neutron's, with stand-ins for those known only after the apply."""

from __future__ import annotations

from nova_port_lock.osc.plan.reading import UNKNOWN, Change, items, plain

# No resource has these, so each counts as a change, and Neutron's validators take them.
NEW_ID = "00000000-0000-4000-8000-00000000000a"
_IP = "240.0.0.1"
_ROUTE = {"destination": f"{_IP}/32", "nexthop": _IP}
_FIXED_IP = {"subnet_id": NEW_ID, "ip_address": _IP}
# Of two, the stand-in is the one that differs from the present value.
_FLAG, _NUMBER = (False, True), (1300, 1301)

# By Neutron's name. An attribute that is not here takes an id or any text.
_STAND_INS: dict[str, object] = {
    **dict.fromkeys(("admin_state_up", "shared", "router:external", "stateful"), _FLAG),
    **dict.fromkeys(("port_security_enabled", "enable_dhcp", "enable_snat"), _FLAG),
    **dict.fromkeys(("mtu", "internal_port", "external_port", "segmentation_id"), _NUMBER),
    **dict.fromkeys(("max_kbps", "max_burst_kbps", "min_kbps"), _NUMBER),
    **dict.fromkeys(("ip_address", "fixed_ip_address", "gateway_ip", "start", "end"), _IP),
    **dict.fromkeys(("routes", "host_routes"), [_ROUTE]),
    **dict.fromkeys(("fixed_ips", "external_fixed_ips"), [_FIXED_IP]),
    **dict.fromkeys(("source_ip_address", "destination_ip_address"), _IP),
    **dict.fromkeys(("source_port", "destination_port"), ("1", "2")),
    **dict.fromkeys(("security_groups", "ports", "firewall_rules"), [NEW_ID]),
    **_ROUTE,
    "action": ("deny", "reject"),
    "addresses": [f"{_IP}/32"],
    "allocation_pools": [{"start": _IP, "end": _IP}],
    "allowed_address_pairs": [{"ip_address": _IP}],
    "binding:profile": {NEW_ID: NEW_ID},
    "binding:vnic_type": ("normal", "direct"),
    "direction": ("egress", "ingress"),
    "dns_domain": "unknown.invalid.",
    "dns_nameservers": [_IP],
    "dns_publish_fixed_ip": _FLAG,
    "dscp_mark": (8, 10),
    "enabled": _FLAG,
    "extra_dhcp_opts": [{"opt_name": NEW_ID, "opt_value": NEW_ID}],
    "ip_version": (4, 6),
    "mac_address": "02:00:00:00:00:0a",
    "protocol": ("tcp", "udp"),
    "segmentation_type": "vlan",
    "segments": [{"provider:network_type": NEW_ID}],
    "service_types": ["compute:unknown"],
    "sub_ports": [{"port_id": NEW_ID, "segmentation_type": "vlan", "segmentation_id": 1}],
}
# The keys within a block that Neutron calls otherwise.
_KEYS = {
    "destination_cidr": "destination",
    "next_hop": "nexthop",
    "name": "opt_name",
    "value": "opt_value",
}


def _item(name: str, value: object, stand_in: object) -> object:
    if not isinstance(value, dict):
        return stand_in if value is UNKNOWN else value
    prefix = "provider:" if name == "segments" else ""
    named = {_KEYS.get(key, str(key)): each for key, each in value.items()}
    return {prefix + key: for_neutron(key, each) for key, each in named.items()}


def for_neutron(name: str, value: object, present: object = None) -> object:
    """What the provider sends for a value of Neutron's attribute `name`."""
    stand_in = _STAND_INS.get(name, NEW_ID)
    if isinstance(stand_in, list):
        return [_item(name, each, stand_in[0]) for each in items(plain(value)) if each]
    if isinstance(stand_in, tuple):
        stand_in = stand_in[present == stand_in[0]]
    if value is UNKNOWN:
        return stand_in
    if not value and name.endswith(("policy_id", "port_id", "segment_id", "binding:profile")):
        return None
    # Go has no null: the provider sends the type's zero.
    return value or type(stand_in)()


def listed(name: str, value: object) -> list[object]:
    """for_neutron, of an attribute that is a list."""
    return items(for_neutron(name, value))


def changed(change: Change, *same: str, **renamed: str) -> dict[str, object]:
    """Those of these attributes that change. `renamed` has Neutron's name by the provider's."""
    return {
        theirs: for_neutron(theirs, change.after.get(name), change.before.get(name))
        for name, theirs in (dict(zip(same, same)) | renamed).items()
        if change.changes(name)
    }
