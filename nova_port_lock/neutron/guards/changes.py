"""Which attributes would an update really change?

Clients resend whole objects, with lists in any order and defaults left out.
When in doubt, a value counts as changed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from neutron_lib import constants
from oslo_config import cfg

from nova_port_lock.neutron.upstream import Body

LABELS = frozenset({"name", "description"})
# What comparing a value of the wrong shape raises. Neutron checks some shapes only later.
MALFORMED = (AttributeError, KeyError, TypeError, ValueError)


def _match(new: Sequence[Body], old: Sequence[Body]) -> tuple[list[Body], list[Body]]:
    """The entries that ask for a new address, and the old addresses that no entry keeps.

    As in Neutron's IPAM, an entry with only a subnet keeps an address that no other names.
    """
    dropped = {ip["subnet_id"] for ip in new if ip.get("delete_subnet")}
    added, lost = [], list(old)
    for entry in sorted(new, key=lambda entry: "ip_address" not in entry):
        named = {name: entry[name] for name in ("subnet_id", "ip_address") if name in entry}
        kept = [ip for ip in lost if named and named.items() <= ip.items()]
        if kept and kept[0]["subnet_id"] not in dropped:
            lost.remove(kept[0])
        elif not entry.get("delete_subnet"):
            added.append(entry)
    return added, lost


def lost_addresses(new: Sequence[Body] | None, old: Sequence[Body]) -> list[Body]:
    return _match(new or [], old)[1]


def _same_fixed_ips(new: Sequence[Body], port: Body) -> bool:
    return not any(_match(new, port["fixed_ips"]))


def _same_address_pairs(new: Sequence[Body], port: Body) -> bool:
    def pairs(entries: Iterable[Body]) -> set[tuple[str, str]]:
        return {
            (str(pair["ip_address"]), str(pair.get("mac_address") or port["mac_address"]).lower())
            for pair in entries
        }

    return pairs(new) == pairs(port["allowed_address_pairs"])


def _same_dhcp_options(new: Sequence[Body], port: Body) -> bool:
    def options(entries: Iterable[Body]) -> dict[tuple[str, int], object]:
        return {(o["opt_name"], int(o.get("ip_version", 4))): o["opt_value"] for o in entries}

    # Neutron merges these into the port's options; None deletes one.
    current = options(port["extra_dhcp_opts"])
    return all(current.get(key) == value for key, value in options(new).items())


def routes(entries: Iterable[Body]) -> set[tuple[str, str]]:
    return {(route["destination"], route["nexthop"]) for route in entries}


_SAME_LIST: dict[str, Callable[..., bool]] = {
    "fixed_ips": _same_fixed_ips,
    "allowed_address_pairs": _same_address_pairs,
    "extra_dhcp_opts": _same_dhcp_options,
    "security_groups": lambda new, port: set(new) == set(port["security_groups"]),
    "routes": lambda new, router: routes(new) == routes(router["routes"]),
    "host_routes": lambda new, subnet: routes(new) == routes(subnet["host_routes"]),
}
_EMPTY: tuple[object, ...] = (None, "", [], {})


def _same(name: str, new: object, port: Body) -> bool:
    if name in _SAME_LIST:
        try:
            return _SAME_LIST[name](new or [], port)
        except MALFORMED:
            return False
    old = port.get(name)
    if name == "mac_address":
        return str(new).lower() == str(old).lower()
    return bool(new == old) or (new in _EMPTY and old in _EMPTY)


def changed_attributes(request: Body, port: Body) -> set[str]:
    return {
        name
        for name, new in request.items()
        if new is not constants.ATTR_NOT_SPECIFIED and not _same(name, new, port)
    }


def keeps_gateway_addresses(new: Body | None, old: Body | None) -> bool:
    """Whether a router's gateway keeps its addresses, if it has a gateway."""
    if not old:
        return True
    if not new or new["network_id"] != old["network_id"]:
        return False
    # Left out, they stay.
    addresses = new.get("external_fixed_ips") or old["external_fixed_ips"]
    return not lost_addresses(addresses, old["external_fixed_ips"])


def keeps_gateway(new: Body | None, old: Body | None) -> bool:
    """Whether a router's gateway stays as it is, or is new, or only gains an address."""
    if not old:
        return True
    if not new or not keeps_gateway_addresses(new, old):
        return False
    # Left out, SNAT goes back to its default, while the policy stays.
    wanted = (
        {"enable_snat": cfg.CONF.enable_snat_by_default, **new} if "enable_snat" in old else new
    )
    return all(
        wanted[name] == old.get(name) for name in wanted.keys() & {"enable_snat", "qos_policy_id"}
    )


_KEEPS: dict[str, Callable[..., bool]] = {
    "fixed_ips": lambda new, old: not lost_addresses(new, old),
    "external_gateway_info": keeps_gateway,
    "gateway_ip": lambda new, old: old is None,
    "dns_domain": lambda new, old: not old,
}


def harmful_changes(request: Body, resource: Body) -> set[str]:
    """The changed attributes, less those that only gain an address, a first gateway or domain."""

    def keeps(name: str) -> bool:
        try:
            return name in _KEEPS and _KEEPS[name](request[name], resource[name])
        except MALFORMED:
            return False

    return {name for name in changed_attributes(request, resource) if not keeps(name)}
