"""The walk's requests: random ones, on whatever the estate holds by now."""

import ipaddress

from tests.functional.census import examples
from tests.functional.census.estate import QOS_RULES
from tests.packets.support.calls import Call, action, create, delete, update
from tests.support.user import ok

# The table of each collection.
_TABLES = {
    "ports": "ports",
    "networks": "networks",
    "subnets": "subnets",
    "routers": "routers",
    "floatingips": "floatingips",
    "security-groups": "securitygroups",
    "security-group-rules": "securitygrouprules",
    "address-groups": "address_groups",
    "trunks": "trunks",
    "qos/policies": "qos_policies",
    "subnetpools": "subnetpools",
    "address-scopes": "address_scopes",
    "segments": "networksegments",
    "local-ips": "local_ips",
    "log/logs": "logs",
    "rbac-policies": "networkrbacs",
}
_OWNERS = ["", "compute:nova", "network:dhcp", "network:router_interface", "Octavia"]


class NothingThere(Exception):
    """The estate has nothing for that move just now."""


class Moves:
    def __init__(self, estate, random, focus):
        self._estate, self._random, self._focus = estate, random, focus
        self._one = random.choice
        self._state, self._ages = None, {}
        # The row of the resource that the latest move acts on, if it acts on one.
        self.target = None
        self._weighted = {
            self._update: 30,
            self._resend: 14,
            self._delete: 14,
            self._create: 12,
            self._router_action: 12,
            self._other_action: 10,
            self._through_nova: 5,
            self._firewall: 6,
            self._tag: 1,
        }

    def next(self, state):
        self._state = state
        rows = [row for table in _TABLES.values() for row in state.rows(table)]
        self._ages = {row["id"]: row.get("standard_attr_id") or 0 for row in rows}
        while True:
            self.target = None
            (move,) = self._random.choices(list(self._weighted), list(self._weighted.values()))
            try:
                return move()
            except NothingThere:
                continue

    # What there is to choose from

    def _age(self, row):
        """To sort by, since ids and the addresses that Neutron picks differ from run to run."""
        ages = [row.get("standard_attr_id") or 0]
        return ages + [self._ages.get(value, 0) for name, value in row.items() if name[-2:] == "id"]

    def _row(self, table, **where):
        """One of the estate's. Mostly one that matters, or few requests would meet a guard."""
        rows = [dict(row) for row in self._state.tables[table] - self._estate.before.tables[table]]
        rows = sorted((row for row in rows if where.items() <= row.items()), key=self._age)
        if not rows:
            raise NothingThere
        weights = [5 if row.get("id", row.get("port_id")) in self._focus else 1 for row in rows]
        return self._random.choices(rows, weights)[0]

    def _id(self, collection):
        return self._row(_TABLES[collection])["id"]

    def _aim(self, collection):
        self.target = self._row(_TABLES[collection])
        return f"/{collection}/{self.target['id']}"

    def _show(self, path):
        (body,) = ok(self._estate.admin.neutron.get(path)).values()
        return body

    def _some(self, values):
        return [value for value in values if self._random.random() < 0.6]

    def _flag(self):
        return self._random.random() < 0.5

    def _address(self, **subnet):
        """One that is likely to be free."""
        network = ipaddress.ip_network(self._row("subnets", **subnet)["cidr"])
        return str(network[self._random.randrange(100, 200)])

    def _taken_address(self):
        return self._row("ipallocations")["ip_address"]

    def _cidr(self):
        return f"172.27.{self._random.randrange(256)}.0/24"

    def _route(self, router_id):
        port = self._row("routerports", router_id=router_id)["port_id"]
        subnet = self._row("ipallocations", port_id=port)["subnet_id"]
        hop = self._row("ipallocations", subnet_id=subnet)["ip_address"]
        return {"destination": self._one(["0.0.0.0/0", self._cidr()]), "nexthop": hop}

    def _subport(self):
        number = self._random.randrange(10, 4000)
        return {
            "port_id": self._id("ports"),
            "segmentation_type": "vlan",
            "segmentation_id": number,
        }

    def _policy(self):
        return self._one([None, self._id("qos/policies")])

    def _gateway(self, current):
        network = self._row("externalnetworks")["network_id"]
        same = {"network_id": (current or {}).get("network_id", network)}
        addresses = (current or {}).get("external_fixed_ips", [])
        new = [{"ip_address": self._address(network_id=same["network_id"])}]
        return self._one(
            [
                {"network_id": network},
                same,
                {**same, "enable_snat": self._flag()},
                {**same, "qos_policy_id": self._policy()},
                {**same, "external_fixed_ips": self._respelt_addresses(addresses)},
                {**same, "external_fixed_ips": addresses + new},
                {**same, "external_fixed_ips": new},
            ]
        )

    def _respelt_addresses(self, addresses):
        keys = [["subnet_id"], ["ip_address"], ["subnet_id", "ip_address"]]
        spelt = [{key: entry[key] for key in self._one(keys)} for entry in addresses]
        return self._random.sample(spelt, len(spelt))

    # New values, by attribute. Each is a function, as most need something that may not be there.

    def _of_ports(self, port):
        def fixed_ips():
            new = {"ip_address": self._address(network_id=port["network_id"])}
            subnet = {"subnet_id": self._row("subnets", network_id=port["network_id"])["id"]}
            kept = self._one([self._some, self._respelt_addresses])(port["fixed_ips"])
            return kept + self._one([[], [new], [subnet]])

        def pairs():
            new = {"ip_address": self._one([self._taken_address(), self._cidr()])}
            return self._some([*port["allowed_address_pairs"], new])

        option = {"opt_name": "dns-server", "opt_value": self._one(["192.0.2.9", None])}
        return {
            "admin_state_up": self._flag,
            "fixed_ips": fixed_ips,
            "mac_address": lambda: f"fa:16:3e:29:01:{self._random.randrange(256):02x}",
            "device_owner": lambda: self._one(_OWNERS),
            "device_id": lambda: self._one(["", self._estate.server.id, self._id("routers")]),
            "security_groups": lambda: self._some([self._id("security-groups")]),
            "port_security_enabled": self._flag,
            "allowed_address_pairs": pairs,
            "extra_dhcp_opts": lambda: [option],
            "qos_policy_id": self._policy,
            "dns_name": lambda: self._one(["", "www"]),
            "binding:host_id": lambda: self._one(["", "compute1", "compute2"]),
            "binding:vnic_type": lambda: self._one(["normal", "direct", "baremetal"]),
            "binding:profile": lambda: self._one(
                [{}, {"parent_name": self._id("ports"), "tag": 9}]
            ),
        }

    def _of_networks(self, network):
        return {
            "admin_state_up": self._flag,
            "mtu": lambda: self._one([1300, 1400]),
            "shared": self._flag,
            "router:external": self._flag,
            "port_security_enabled": self._flag,
            "qos_policy_id": self._policy,
            "dns_domain": lambda: self._one(["", "walk.test."]),
        }

    def _of_subnets(self, subnet):
        def address():
            return self._address(id=subnet["id"])

        return {
            "enable_dhcp": self._flag,
            "gateway_ip": lambda: self._one([None, address()]),
            "dns_nameservers": lambda: self._one(
                [[], subnet["dns_nameservers"][::-1], [address()]]
            ),
            "host_routes": lambda: self._some(
                [{"destination": self._cidr(), "nexthop": address()}]
            ),
            "allocation_pools": lambda: [dict.fromkeys(("start", "end"), address())],
            "service_types": lambda: self._some(["compute:nova", "network:floatingip"]),
            "segment_id": lambda: self._row("networksegments", network_id=subnet["network_id"])[
                "id"
            ],
        }

    def _of_routers(self, router):
        return {
            "admin_state_up": self._flag,
            "routes": lambda: self._some([*router["routes"], self._route(router["id"])]),
            "external_gateway_info": lambda: self._one(
                [{}, None, *[self._gateway(router["external_gateway_info"])] * 5]
            ),
            "enable_default_route_ecmp": self._flag,
            "enable_default_route_bfd": self._flag,
        }

    def _of_floatingips(self, floating_ip):
        return {
            "port_id": lambda: self._one([None, self._id("ports")]),
            "fixed_ip_address": self._taken_address,
            "qos_policy_id": self._policy,
        }

    def _values(self, collection, current):
        others = {
            "security-groups": {"stateful": self._flag},
            "trunks": {"admin_state_up": self._flag},
            "qos/policies": {"shared": self._flag, "is_default": self._flag},
            "subnetpools": {"address_scope_id": lambda: self._id("address-scopes")},
            "log/logs": {"enabled": self._flag},
        }
        method = getattr(self, f"_of_{collection}", None)
        values = method(current) if method else others.get(collection, {})
        return {**values, "description": lambda: self._one(["", "walked"])}

    # The moves

    def _updatable(self):
        often = ["ports"] * 8 + ["networks", "subnets", "routers", "floatingips"] * 3
        rarely = "security-groups trunks qos/policies subnetpools address-groups segments log/logs"
        collection = self._one(often + rarely.split())
        path = self._aim(collection)
        current = self._show(path)
        values = self._values(collection, current)
        count = min(len(values), self._one([1, 1, 1, 2, 3]))
        return path, current, {name: values[name] for name in self._random.sample([*values], count)}

    def _update(self):
        path, _, values = self._updatable()
        return update(path, **{name: value() for name, value in values.items()})

    def _resend(self):
        """The present values, as one client or another would spell them."""
        path, current, values = self._updatable()
        fields = {name: current[name] for name in values if name in current}
        for name, value in fields.items():
            if name == "fixed_ips":
                fields[name] = self._respelt_addresses(value)
            elif name == "external_gateway_info" and value:
                addresses = self._respelt_addresses(value["external_fixed_ips"])
                whole = {**value, "external_fixed_ips": addresses}
                fields[name] = {key: whole[key] for key in ["network_id", *self._some(whole)]}
            elif name == "allowed_address_pairs" and self._flag():
                fields[name] = [{"ip_address": pair["ip_address"]} for pair in value]
            elif name == "mac_address":
                fields[name] = self._one([value, value.upper()])
            elif name in ("security_groups", "routes", "host_routes"):
                fields[name] = self._random.sample(value, len(value))
        return update(path, **fields)

    def _delete(self):
        often = ["ports"] * 5 + ["networks", "subnets", "routers", "floatingips"] * 2
        return delete(self._aim(self._one([*_TABLES, *often])))

    def _create(self):
        def port():
            self.target = self._row("networks")
            device = self._one(["", self._estate.server.id, self._id("routers")])
            extras = {
                "device_id": device,
                "device_owner": self._one(_OWNERS),
                "allowed_address_pairs": [{"ip_address": self._taken_address()}],
            }
            chosen = {key: extras[key] for key in self._some(extras)}
            return create("/ports", network_id=self.target["id"], **chosen)

        def subnet():
            self.target = self._row("networks")
            slaac = {"ipv6_address_mode": "slaac", "ipv6_ra_mode": "slaac", "ip_version": 6}
            v6 = {"cidr": f"fd00:27:{self._random.randrange(9999)}::/64", **slaac}
            kind = self._one([{"cidr": self._cidr(), "ip_version": 4}, v6])
            return create("/subnets", network_id=self.target["id"], **kind)

        def floating_ip():
            network = self._row("externalnetworks")["network_id"]
            port = self._one([None, self._id("ports")])
            return create("/floatingips", floating_network_id=network, port_id=port)

        def rule():
            self.target = self._row("securitygroups")
            remote = self._one(
                [
                    {"remote_group_id": self._id("security-groups")},
                    {"remote_address_group_id": self._id("address-groups")},
                    {"remote_ip_prefix": self._cidr()},
                ]
            )
            where = {"security_group_id": self.target["id"], "direction": "ingress"}
            return create("/security-group-rules", **where, **remote)

        def share():
            self.target = self._row("networks")
            return create(
                "/rbac-policies",
                object_type="network",
                object_id=self.target["id"],
                action=self._one(["access_as_shared", "access_as_external"]),
                target_tenant=self._one(["*", self._estate.bob.project]),
            )

        def log():
            group = self._id("security-groups")
            return create("/log/logs", resource_type="security_group", resource_id=group)

        return self._one(
            [
                port,
                port,
                subnet,
                floating_ip,
                rule,
                share,
                log,
                lambda: create("/networks"),
                lambda: create("/routers"),
                lambda: create("/address-scopes", ip_version=4),
                lambda: create("/local-ips", local_port_id=self._id("ports")),
                lambda: create("/segments", network_id=self._id("networks"), network_type="geneve"),
                lambda: create(
                    "/trunks", port_id=self._id("ports"), sub_ports=self._some([self._subport()])
                ),
            ]
        )()

    def _router_action(self):
        path = self._aim("routers")
        router = self._show(path)

        def own_interface():
            port = self._row("routerports", router_id=router["id"])["port_id"]
            subnet = self._row("ipallocations", port_id=port)["subnet_id"]
            return self._one([{"port_id": port}, {"subnet_id": subnet}])

        def any_interface():
            return self._one([{"port_id": self._id("ports")}, {"subnet_id": self._id("subnets")}])

        def routes():
            return {
                "router": {"routes": self._some([*router["routes"], self._route(router["id"])])}
            }

        def gateways():
            entries = self._some([self._gateway(router["external_gateway_info"])] * 2)[:1]
            return {"router": {"external_gateways": entries}}

        name, body = self._one(
            [
                *[("add_router_interface", any_interface)] * 2,
                *[("remove_router_interface", own_interface)] * 2,
                *((f"{verb}_extraroutes", routes) for verb in ("add", "remove")),
                *((f"{verb}_external_gateways", gateways) for verb in ("add", "update", "remove")),
            ]
        )
        return action(f"{path}/{name}", **body())

    def _other_action(self):
        def addresses():
            path = self._aim("address-groups")
            entries = self._some([*self._show(path)["addresses"], self._cidr()])
            return action(f"{path}/{self._one(['add', 'remove'])}_addresses", addresses=entries)

        def subports():
            path = self._aim("trunks")
            entries = self._some([*self._show(path)["sub_ports"], self._subport()])
            return action(f"{path}/{self._one(['add', 'remove'])}_subports", sub_ports=entries)

        def new_forwarding():
            inside = self._row("ipallocations")
            return create(
                f"{self._aim('floatingips')}/port_forwardings",
                protocol="tcp",
                internal_port_id=inside["port_id"],
                internal_ip_address=inside["ip_address"],
                internal_port=self._one([22, 80]),
                external_port=self._one([2222, 8080]),
            )

        def forwarding():
            row = self._row("portforwardings")
            self.target = self._row("floatingips", id=row["floatingip_id"])
            path = f"/floatingips/{row['floatingip_id']}/port_forwardings/{row['id']}"
            changes = [
                {"protocol": self._one(["tcp", "TCP", "udp"])},
                {"external_port": self._one([2222, "2222", 2223])},
                {"internal_port_range": self._one(["22:22", "22", "23:23"])},
                {"description": "walked"},
            ]
            return self._one([delete(path), *(update(path, **each) for each in changes)])

        def qos_rule():
            collection = self._one([*QOS_RULES])
            kind, field, value = QOS_RULES[collection]
            body = {field: self._one([value, value * 2])}
            rules = f"{self._aim('qos/policies')}/{collection}"
            rules = rules.removeprefix("/qos") if kind == "packet_rate_limit_rule" else rules
            if self._random.random() < 0.2:
                return Call("POST", rules, {kind: body})
            id_ = self._row(f"qos_{kind}s", qos_policy_id=self.target["id"])["id"]
            calls = [Call("PUT", f"{rules}/{id_}", {kind: body})] * 2 + [delete(f"{rules}/{id_}")]
            if rules.startswith("/qos"):
                alias = f"/qos/alias-{kind.replace('_', '-')}s/{id_}"
                calls.append(Call("PUT", alias, {f"alias_{kind}": body}))
            return self._one(calls)

        def binding():
            path = f"{self._aim('ports')}/bindings"
            host = self._one(["compute1", "compute2"])
            return self._one(
                [
                    create(path, host=host),
                    update(f"{path}/{host}", profile={"a": 1}),
                    Call("PUT", f"{path}/{host}/activate"),
                    delete(f"{path}/{host}"),
                ]
            )

        def onboard():
            path = f"{self._aim('subnetpools')}/onboard_network_subnets"
            return action(path, network_id=self._id("networks"))

        def topology():
            self.target = {"project_id": self._row("auto_allocated_topologies")["project_id"]}
            return delete(f"/auto-allocated-topology/{self.target['project_id']}")

        often = [addresses, subports, forwarding, qos_rule] * 2
        return self._one([*often, new_forwarding, binding, onboard, topology])()

    def _firewall(self):
        def any_of(part):
            return self._row(f"firewall_{part}_v2")["id"]

        def aim(part):
            self.target = self._row(f"firewall_{part}_v2")
            return f"/fwaas/firewall_{part}/{self.target['id']}"

        def ports():
            interface = self._row("ports", device_owner="network:router_interface")
            return self._some([interface["id"], self._estate.names["inner_back"]["port_id"]])

        def rules():
            return list(dict.fromkeys(any_of("rules") for _ in range(self._random.randrange(4))))

        moves = [
            lambda: create("/fwaas/firewall_groups", ports=ports()),
            lambda: update(aim("groups"), ports=ports()),
            lambda: update(aim("groups"), egress_firewall_policy_id=any_of("policies")),
            lambda: update(aim("policies"), firewall_rules=rules()),
            lambda: action(f"{aim('policies')}/insert_rule", firewall_rule_id=any_of("rules")),
            lambda: action(f"{aim('policies')}/remove_rule", firewall_rule_id=any_of("rules")),
            lambda: update(aim("rules"), action=self._one(["allow", "deny"]), enabled=self._flag()),
            lambda: delete(aim(self._one(["groups", "policies", "rules"]))),
        ]
        return self._one(moves)()

    def _through_nova(self):
        """Those that Nova completes before it answers."""
        server = self._estate.server.id
        group, floating_ip = self._row("securitygroups"), self._row("floatingips")
        address = floating_ip["floating_ip_address"]
        return self._one(
            [
                examples.on_server("addSecurityGroup", server, name=group["id"]),
                examples.on_server("removeSecurityGroup", server, name=group["id"]),
                examples.on_server("addFloatingIp", server, address=address),
                examples.on_server("removeFloatingIp", server, address=address),
                delete(f"/os-floating-ips/{floating_ip['id']}"),
                delete(f"/os-security-groups/{group['id']}"),
                delete(f"/os-security-group-rules/{self._id('security-group-rules')}"),
            ]
        )

    def _tag(self):
        path = self._aim(self._one(["ports", "networks", "subnets", "routers", "floatingips"]))
        return self._one([Call("PUT", f"{path}/tags/walked"), delete(f"{path}/tags")])
