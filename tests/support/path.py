"""A port with one of everything on its path, and each request that would break that."""

import itertools

from nova_port_lock import api
from tests.support.user import new_id, ok

_numbers = itertools.count(1)
TAGGABLE = {
    "network": "networks",
    "subnet": "subnets",
    "router": "routers",
    "security_group": "security-groups",
    "floatingip": "floatingips",
    "port": "ports",
}


def tag(user, kind, id_):
    ok(user.neutron.put(f"/{TAGGABLE[kind]}/{id_}/tags/{api.EXEMPT_TAG}"))


def untag(user, kind, id_):
    ok(user.neutron.delete(f"/{TAGGABLE[kind]}/{id_}/tags/{api.EXEMPT_TAG}"))


class Path:
    def __init__(self, alice, admin, service):
        self.alice, self.admin, self.service = alice, admin, service
        self.prefix = prefix = f"172.20.{next(_numbers)}"

        def create(kind, **fields):
            return alice.create(kind, **fields)["id"]

        self.network = create("network")
        self.subnet = create("subnet", network_id=self.network, cidr=f"{prefix}.0/24", ip_version=4)
        public = alice.public
        self.router = create("router", external_gateway_info={"network_id": public})
        self.interface = ok(
            self.router_action(alice, "add_router_interface", subnet_id=self.subnet)
        )["port_id"]
        (gateway,) = admin.ports(device_id=self.router, device_owner="network:router_gateway")
        self.gateway = gateway["id"]
        # OVN has made its metadata port by now. Elsewhere, stand in for the DHCP agent.
        serving = alice.ports(network_id=self.network, device_owner="network:distributed")
        dhcp = {"project_id": alice.project, "device_owner": "network:dhcp", "device_id": "dhcp"}
        self.dhcp = serving[0]["id"] if serving else admin.new_port(self.network, **dhcp)

        self.group, self.named = (create("security_group", name=name) for name in ("in", "named"))
        self.addresses = create("address_group", name="office", addresses=["192.0.2.0/24"])
        rule = {"security_group_id": self.group, "direction": "ingress"}
        self.rule = create("security_group_rule", protocol="tcp", **rule)
        create("security_group_rule", remote_group_id=self.named, **rule)
        create("security_group_rule", remote_address_group_id=self.addresses, **rule)

        self.vip = alice.new_port(self.network, fixed_ips=[{"ip_address": f"{prefix}.100"}])
        self.port = alice.new_port(
            self.network,
            fixed_ips=[{"ip_address": f"{prefix}.10"}],
            security_groups=[self.group],
            allowed_address_pairs=[{"ip_address": f"{prefix}.100/32"}],
        )
        self.vip_floating = create("floatingip", floating_network_id=public, port_id=self.vip)
        self.forwarder = create("floatingip", floating_network_id=public)
        self.forwardings = f"/floatingips/{self.forwarder}/port_forwardings"
        self.forwarding = self.forward(22)
        self.route = {"destination": "198.51.100.0/24", "nexthop": f"{prefix}.10"}
        ok(self.router_action(alice, "add_extraroutes", router={"routes": [self.route]}))

    def forward(self, number):
        target = {"internal_port_id": self.port, "internal_ip_address": f"{self.prefix}.10"}
        body = {**target, "protocol": "tcp", "internal_port": number, "external_port": number}
        created = ok(self.alice.neutron.post(self.forwardings, json={"port_forwarding": body}))
        return created["port_forwarding"]["id"]

    def router_action(self, user, action, **body):
        return user.neutron.put(f"/routers/{self.router}/{action}", json=body)

    def lock_without_nova(self):
        """Quicker than a boot. The caller deletes the lock, or the sync would report it."""
        server = new_id()
        ok(self.service.update_port(self.port, device_id=server, device_owner="compute:nova"))
        self.service.create("port_lock", device_id=server, project_id=self.alice.project)
        return server

    @property
    def taggable(self):
        return [
            ("network", self.network),
            ("subnet", self.subnet),
            ("router", self.router),
            ("security_group", self.group),
            ("port", self.vip),
            ("floatingip", self.vip_floating),
            ("floatingip", self.forwarder),
        ]

    def state(self):
        paths = [f"/{TAGGABLE[kind]}/{id_}" for kind, id_ in self.taggable]
        paths += [f"/address-groups/{self.addresses}", self.forwardings]
        paths += [f"/ports/{id_}" for id_ in (self.interface, self.gateway, self.dhcp)]
        return [ok(self.admin.neutron.get(path)) for path in paths]

    def mistakes(self, user):
        """By name: the request, and the id that its way out tags. On stock, they work in order."""
        router, forwarding = f"/routers/{self.router}", f"{self.forwardings}/{self.forwarding}"
        new_route = {"destination": "192.0.2.0/24", "nexthop": f"{self.prefix}.9"}

        def put(path, **body):
            return lambda: user.neutron.put(path, json=body)

        def delete(path):
            return lambda: user.neutron.delete(path)

        def port(id_, **fields):
            return put(f"/ports/{id_}", port=fields)

        def floating(id_, **fields):
            return put(f"/floatingips/{id_}", floatingip=fields)

        by_tag = {
            self.network: {
                "disable the network": put(
                    f"/networks/{self.network}", network={"admin_state_up": False}
                ),
                "lower its MTU": put(f"/networks/{self.network}", network={"mtu": 1300}),
                "disable DHCP's port": port(self.dhcp, admin_state_up=False),
                "delete it": delete(f"/ports/{self.dhcp}"),
            },
            self.subnet: {
                "change DNS": put(
                    f"/subnets/{self.subnet}", subnet={"dns_nameservers": ["192.0.2.1"]}
                ),
                "add a host route": put(
                    f"/subnets/{self.subnet}", subnet={"host_routes": [new_route]}
                ),
                "stop DHCP": put(f"/subnets/{self.subnet}", subnet={"enable_dhcp": False}),
            },
            self.group: {
                "delete a rule": delete(f"/security-group-rules/{self.rule}"),
                "remove addresses": put(
                    f"/address-groups/{self.addresses}/remove_addresses", addresses=["192.0.2.0/24"]
                ),
            },
            self.vip_floating: {
                "disassociate the VIP's address": floating(self.vip_floating, port_id=None),
                "the same by an empty update": floating(self.vip_floating),
                "delete that address": delete(f"/floatingips/{self.vip_floating}"),
            },
            self.vip: {
                "readdress the VIP": port(
                    self.vip, fixed_ips=[{"ip_address": f"{self.prefix}.99"}]
                ),
                "delete the VIP": delete(f"/ports/{self.vip}"),
            },
            self.forwarder: {
                "change a forwarding": put(forwarding, port_forwarding={"internal_port": 23}),
                "delete the forwarding": delete(forwarding),
                "delete its address": delete(f"/floatingips/{self.forwarder}"),
            },
            self.router: {
                "add a route": put(f"{router}/add_extraroutes", router={"routes": [new_route]}),
                "remove one": put(f"{router}/remove_extraroutes", router={"routes": [self.route]}),
                "clear the routes": put(router, router={"routes": []}),
                "clear the gateway": put(router, router={"external_gateway_info": {}}),
                "disable the router": put(router, router={"admin_state_up": False}),
                "disable the interface": port(self.interface, admin_state_up=False),
                "remove it": put(f"{router}/remove_router_interface", subnet_id=self.subnet),
            },
        }
        return {
            name: (request, tagged)
            for tagged, requests in by_tag.items()
            for name, request in requests.items()
        }
