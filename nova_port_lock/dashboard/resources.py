"""Read Neutron's resources in bulk, and give each a name that a person recognises."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _
from openstack import exceptions as sdk_errors

from nova_port_lock import sdk
from nova_port_lock.dashboard import clients
from nova_port_lock.text import printable

# A resource's type and id.
Key = tuple[str, str]
# A resource as Neutron gives it.
Fields = Mapping[str, Any]


@dataclasses.dataclass(frozen=True)
class NamedResource:
    type: str
    id: str
    name: str
    # Empty if the user may not read it.
    fields: Fields


def listed(request: HttpRequest, resource_type: str, **filters: object) -> list[Fields]:
    try:
        found = sdk.PathResource.of_type(resource_type).list(clients.network(request), **filters)
        return [each.to_dict() for each in found]
    except sdk_errors.NotFoundException:
        # Neutron has no such collection.
        return []


def _forwardings(request: HttpRequest, ids: list[str], addresses: list[Fields]) -> Iterator[Fields]:
    """Neutron lists them only under their floating IPs."""
    for address in addresses or listed(request, "floatingip", project_id=request.user.project_id):
        if any(each["id"] in ids for each in address.get("port_forwardings", ())):
            parent = {"floatingip_id": address["id"], "address": address["floating_ip_address"]}
            for each in clients.network(request).port_forwardings(address["id"]):
                yield {**each.to_dict(), **parent}


def _read(request: HttpRequest, keys: Iterable[Key]) -> dict[str, Fields]:
    wanted = collections.defaultdict(list)
    for resource_type, resource_id in keys:
        if resource_id:
            wanted[resource_type].append(resource_id)
    found: dict[str, Fields] = {}
    for resource_type in wanted.keys() & sdk.COLLECTIONS.keys():
        bodies = listed(request, resource_type, id=wanted[resource_type])
        found.update({each["id"]: each for each in bodies})
    if ids := wanted["port_forwarding"]:
        addresses = [each for each in found.values() if each["floating_ip_address"]]
        found.update({each["id"]: each for each in _forwardings(request, ids, addresses)})
    return found


def is_a_routers(port: Fields) -> bool:
    return bool(port["device_owner"].startswith(("network:router_", "network:ha_router_")))


def _mentioned(body: Fields) -> Iterator[Key]:
    """What its name will refer to."""
    if body.get("mac_address") and is_a_routers(body):
        yield "router", body["device_id"]
    elif body.get("mac_address"):
        yield "network", body["network_id"]
    if body.get("remote_group_id"):
        yield "security_group", body["remote_group_id"]
    if body.get("remote_address_group_id"):
        yield "address_group", body["remote_address_group_id"]


def _port_name(port: Fields, names: Mapping[str, str]) -> str:
    parts = {
        "address": ", ".join(ip["ip_address"] for ip in port["fixed_ips"]) or port["mac_address"],
        "network": names.get(port["network_id"]) or port["network_id"],
        "router": names.get(port["device_id"]) or port["device_id"],
    }
    if port["device_owner"] == "network:router_gateway":
        return str(_("Gateway of router %(router)s") % parts)
    if is_a_routers(port):
        return str(_("Interface %(address)s of router %(router)s") % parts)
    text = {
        "network:dhcp": _("DHCP at %(address)s on %(network)s"),
        "network:distributed": _("Metadata at %(address)s on %(network)s"),
    }.get(port["device_owner"], _("%(address)s on %(network)s"))
    return f"{port['name']} ({text % parts})" if port["name"] else str(text % parts)


def _rule_name(rule: Fields, names: Mapping[str, str]) -> str:
    group = rule["remote_group_id"] or rule.get("remote_address_group_id")
    anywhere = "::/0" if rule["ethertype"] == "IPv6" else "0.0.0.0/0"
    ends = (rule["port_range_min"], rule["port_range_max"])
    # For ICMP they are a type and a code, not a range.
    joint = "/" if "icmp" in (rule["protocol"] or "") else "-"
    ports = joint.join(str(end) for end in dict.fromkeys(ends) if end is not None)
    parts = {
        "traffic": f"{(rule['protocol'] or '').upper()} {ports}".strip() or _("All traffic"),
        "peer": (names.get(group) or group) if group else rule["remote_ip_prefix"] or anywhere,
    }
    ingress = rule["direction"] == "ingress"
    return str(
        (_("%(traffic)s from %(peer)s") if ingress else _("%(traffic)s to %(peer)s")) % parts
    )


def _forwarding_name(forwarding: Fields) -> str:
    outer, inner = (
        forwarding.get(f"{side}_port") or forwarding.get(f"{side}_port_range")
        for side in ("external", "internal")
    )
    parts = {
        "traffic": f"{forwarding['protocol'].upper()} {forwarding['address']}:{outer}",
        "peer": f"{forwarding['internal_ip_address']}:{inner}",
    }
    return str(_("%(traffic)s to %(peer)s") % parts)


def _name(resource_type: str, body: Fields, names: Mapping[str, str]) -> str:
    if resource_type == "port":
        return _port_name(body, names)
    if resource_type == "security_group_rule":
        return _rule_name(body, names)
    if resource_type == "port_forwarding":
        return _forwarding_name(body)
    return str(
        body.get("floating_ip_address") or body.get("name") or body.get("cidr") or body["id"]
    )


def load(request: HttpRequest, keys: Iterable[Key]) -> dict[str, NamedResource]:
    """Each of these, by its id. One that the user may not read has its id for a name."""
    keys = list(keys)
    bodies = _read(request, keys)
    mentioned = {key for body in bodies.values() for key in _mentioned(body)}
    more = _read(request, (key for key in mentioned if key[1] not in bodies))
    names = {id_: body.get("name", "") for id_, body in {**bodies, **more}.items()}
    return {
        id_: NamedResource(type_, id_, printable(_name(type_, bodies[id_], names)), bodies[id_])
        if id_ in bodies
        else NamedResource(type_, id_, printable(id_), {})
        for type_, id_ in keys
    }
