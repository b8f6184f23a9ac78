"""What a port's traffic depends on, read from OVN's northbound database alone.

This is the walk's own oracle, and shares nothing with the guards' links. The result is a set of
facts: an addition only adds facts, and a server is intact while none has gone.
"""

import ipaddress
import re


def _values(column):
    """OVSDB sends a set of one as its bare member."""
    members = column[1] if isinstance(column, list) and column[0] == "set" else [column]
    return [each[1] if isinstance(each, list) else each for each in members]


def _mapping(column):
    return dict(column[1])


def _words(column):
    return [word for entry in _values(column) for word in entry.split()]


def _host(address):
    return re.sub(r"/(32|128)$", "", address)


def _ips(words):
    return {_host(word) for word in words if not re.fullmatch(r"(\w\w:){5}\w\w|[a-z]+", word)}


def _covers(network, addresses):
    network = ipaddress.ip_network(network, strict=False)
    return any(ipaddress.ip_interface(address).ip in network for address in addresses)


def _columns(row, names):
    return tuple(str(row[name]) for name in names.split())


class _Reader:
    def __init__(self, northbound):
        self._tables = northbound
        self._ports = {row["name"]: id_ for id_, row in northbound["Logical_Switch_Port"].items()}

    def _rows(self, table, column):
        return [self._tables[table][id_] for id_ in _values(column)]

    def _parents(self, table, id_):
        return [row for row in self._tables[table].values() if id_ in _values(row["ports"])]

    def _identity(self, port):
        yield port["name"], "is", _columns(port, "parent_name tag_request")
        yield from ((port["name"], "has", word) for word in _words(port["addresses"]))

    def server_port(self, name):
        if name not in self._ports:
            return
        port = self._tables["Logical_Switch_Port"][self._ports[name]]
        (switch,) = self._parents("Logical_Switch", self._ports[name])
        own, allowed = _ips(_words(port["addresses"])), _ips(_words(port["port_security"]))
        yield from self._identity(port)
        yield name, "is", _columns(port, "enabled type"), switch["name"]
        yield name, "is bound to", _mapping(port["options"]).get("requested-chassis")
        yield name, "has the MTU", _mapping(switch["external_ids"]).get("neutron:mtu")
        yield from ((name, "may use", word) for word in _words(port["port_security"]))
        for column in ("dhcpv4_options", "dhcpv6_options"):
            for options in self._rows("DHCP_Options", port[column]):
                yield from (
                    (name, "is told", each) for each in _mapping(options["options"]).items()
                )
        yield from self._filters(name)
        yield self._limits(switch, name)
        vips = set()
        for other in self._rows("Logical_Switch_Port", switch["ports"]):
            addresses = _ips(_words(other["addresses"]))
            if other["type"] == "localport":
                # The metadata port serves each subnet from an address in it.
                yield other["name"], "serves", _columns(other, "enabled")
                cidrs = _mapping(other["external_ids"]).get("neutron:cidrs", "").split()
                yield from ((other["name"], "has", cidr) for cidr in cidrs if _covers(cidr, own))
            elif other["type"] in ("", "virtual") and addresses & (allowed - own):
                vips |= addresses & allowed
                yield other["name"], "is a VIP", _columns(other, "type parent_name")
                yield from ((other["name"], "has", ip) for ip in addresses & allowed)
        for router, interface in self._routers_on(switch):
            if any(_covers(network, own) for network in _values(interface["networks"])):
                yield from self._interface(router, interface, own)
                yield from self._router(router, own | vips, seen=set())
        for other in self._tables["Logical_Switch_Port"].values():
            if name in _values(other["parent_name"]):
                yield from self.server_port(other["name"])

    def _filters(self, name):
        for group in self._parents("Port_Group", self._ports[name]):
            yield name, "is in", group["name"]
            for rule in self._rows("ACL", group["acls"]):
                yield group["name"], "has the rule", _columns(rule, "direction match action")
                for named in self._tables["Address_Set"].values():
                    if f"${named['name']}" in rule["match"]:
                        yield from ((named["name"], "has", a) for a in _values(named["addresses"]))

    def _firewall(self, name):
        """One fact for all rules that stop packets, as a new one is no harmless addition."""
        groups = self._parents("Port_Group", self._ports[name])
        rules = [rule for group in groups for rule in self._rows("ACL", group["acls"])]
        described = {_columns(rule, "action direction match") for rule in rules}
        allowing = {rule for rule in described if rule[0].startswith("allow")}
        yield from ((name, "lets through", rule) for rule in allowing)
        yield name, "stops", frozenset(described - allowing)

    def _limits(self, switch, *names):
        """One fact for them all, as a new limit is no harmless addition."""
        rules = self._rows("QoS", switch["qos_rules"])
        mine = [rule for rule in rules if any(name in rule["match"] for name in names)]
        return (
            names,
            "is limited by",
            frozenset(_columns(r, "match action bandwidth") for r in mine),
        )

    def _routers_on(self, switch):
        ports = self._rows("Logical_Switch_Port", switch["ports"])
        names = {_mapping(port["options"]).get("router-port") for port in ports}
        for id_, interface in self._tables["Logical_Router_Port"].items():
            if interface["name"] in names:
                yield from ((router, interface) for router in self._parents("Logical_Router", id_))

    def _switch_port(self, interface):
        id_ = self._ports.get(interface["name"].removeprefix("lrp-"))
        if id_ is None:
            return None, None
        return self._tables["Logical_Switch_Port"][id_], self._parents("Logical_Switch", id_)[0]

    def _interface(self, router, interface, reaching=None):
        name, (port, _) = interface["name"], self._switch_port(interface)
        yield name, "is on", router["name"], _columns(interface, "mac enabled")
        yield name, "is plugged in", port and _columns(port, "type enabled")
        yield from self._firewall(port["name"]) if port else ()
        for network in _values(interface["networks"]):
            if reaching is None or _covers(network, reaching):
                yield name, "has", network

    def _router(self, router, addresses, seen):
        name = router["name"]
        if name in seen:
            return
        seen.add(name)
        yield name, "is", _columns(router, "enabled")
        translated = set()
        for nat in self._rows("NAT", router["nat"]):
            if _covers(nat["logical_ip"], addresses):
                translated.add(nat["external_ip"])
                yield name, "translates", _columns(nat, "type logical_ip external_ip")
        for balancer in self._rows("Load_Balancer", router["load_balancer"]):
            for outer, inner in _mapping(balancer["vips"]).items():
                if inner.rpartition(":")[0] in addresses:
                    yield name, "forwards", outer, inner, _columns(balancer, "protocol")
        by_hand = []
        for route in self._rows("Logical_Router_Static_Route", router["static_routes"]):
            if "neutron:is_ext_gw" in _mapping(route["external_ids"]):
                yield name, "has the way out", _columns(route, "ip_prefix nexthop")
            else:
                by_hand.append(route)
        yield name, "routes", frozenset(_columns(route, "ip_prefix nexthop") for route in by_hand)
        for interface in self._rows("Logical_Router_Port", router["ports"]):
            _, switch = self._switch_port(interface)
            if switch is None:
                continue
            if _mapping(interface["external_ids"]).get("neutron:is_ext_gw") == "True":
                yield from self._interface(router, interface)
                for address in translated:
                    yield self._limits(switch, f"== {address} ")
            for route in by_hand:
                yield from self._next_hop(router, interface, switch, route, addresses, seen)

    def _next_hop(self, router, interface, switch, route, addresses, seen):
        hop = {route["nexthop"]}
        for beyond, theirs in self._routers_on(switch):
            if hop & {network.partition("/")[0] for network in _values(theirs["networks"])}:
                yield from self._interface(router, interface, hop)
                yield from self._interface(beyond, theirs, hop)
                yield from self._router(beyond, addresses, seen)


def facts(northbound, port_ids):
    reader = _Reader(northbound)
    return {fact for id_ in port_ids for fact in reader.server_port(id_)}


def lost(before, after, port_ids):
    """The facts that have gone, but for rules that named an empty group, and so admitted nobody."""
    groups = before["Port_Group"].values()
    empty = [f"${group['name']}_" for group in groups if not _values(group["ports"])]
    gone = facts(before, port_ids) - facts(after, port_ids)
    return {fact for fact in gone if not any(name in str(fact) for name in empty)}
