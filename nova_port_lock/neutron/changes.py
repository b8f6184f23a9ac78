"""Which attributes would an update really change?

Clients resend whole objects, with lists in any order and defaults left out.
When in doubt, a value counts as changed.
"""

from collections.abc import Callable, Mapping
from typing import Any

from neutron_lib import constants

_Port = Mapping[str, Any]


def _same_fixed_ips(new: Any, port: _Port) -> bool:
    subnets = {ip["ip_address"]: ip["subnet_id"] for ip in port["fixed_ips"]}
    # An entry with no address asks for a new one.
    return sorted(ip.get("ip_address", "") for ip in new) == sorted(subnets) and all(
        not ip.get("delete_subnet")
        and ip.get("subnet_id", subnets[ip["ip_address"]]) == subnets[ip["ip_address"]]
        for ip in new
    )


def _same_address_pairs(new: Any, port: _Port) -> bool:
    def pairs(entries: Any) -> set[tuple[str, str]]:
        return {
            (str(pair["ip_address"]), str(pair.get("mac_address") or port["mac_address"]).lower())
            for pair in entries
        }

    return pairs(new) == pairs(port["allowed_address_pairs"])


def _same_dhcp_options(new: Any, port: _Port) -> bool:
    def options(entries: Any) -> dict[tuple[str, int], Any]:
        return {(o["opt_name"], int(o.get("ip_version", 4))): o["opt_value"] for o in entries}

    # Neutron merges these into the port's options; None deletes one.
    current = options(port["extra_dhcp_opts"])
    return all(current.get(key) == value for key, value in options(new).items())


_SAME_LIST: dict[str, Callable[[Any, _Port], bool]] = {
    "fixed_ips": _same_fixed_ips,
    "allowed_address_pairs": _same_address_pairs,
    "extra_dhcp_opts": _same_dhcp_options,
    "security_groups": lambda new, port: set(new) == set(port["security_groups"]),
}
_EMPTY: tuple[object, ...] = (None, "", [], {})


def _same(name: str, new: Any, port: _Port) -> bool:
    if name in _SAME_LIST:
        try:
            return _SAME_LIST[name](new or [], port)
        except (AttributeError, KeyError, TypeError, ValueError):
            # Neutron checks some of these shapes only later.
            return False
    old = port.get(name)
    if name == "mac_address":
        return str(new).lower() == str(old).lower()
    return bool(new == old) or (new in _EMPTY and old in _EMPTY)


def changed_attributes(request: _Port, port: _Port) -> set[str]:
    return {
        name
        for name, new in request.items()
        if new is not constants.ATTR_NOT_SPECIFIED and not _same(name, new, port)
    }
