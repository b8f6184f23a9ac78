"""A server with one of everything on its path."""

from tests.functional.support.user import ok

REASON = "month-end run"


class Estate:
    def __init__(self, user):
        self.network = user.network(name="backoffice")
        self.subnet = user.subnet_of(self.network)
        ok(user.neutron.put(f"/subnets/{self.subnet}", json={"subnet": {"name": "ledger"}}))
        gateway = {"network_id": user.public}
        self.router = user.create("router", name="edge", external_gateway_info=gateway)["id"]
        path = f"/routers/{self.router}/add_router_interface"
        self.interface = ok(user.neutron.put(path, json={"subnet_id": self.subnet}))["port_id"]

        self.group = user.create("security_group", name="ssh")["id"]
        self.bastions = user.create("security_group", name="bastions")["id"]
        self.rule = user.create(
            "security_group_rule",
            security_group_id=self.group,
            remote_group_id=self.bastions,
            direction="ingress",
            protocol="tcp",
            port_range_min=22,
            port_range_max=22,
        )["id"]

        self.port = user.new_port(
            name="payroll-eth0", network_id=self.network, security_groups=[self.group]
        )
        self.server = user.boot([{"port": self.port}], name="payroll")
        address = user.create("floatingip", floating_network_id=user.public, port_id=self.port)
        self.floating_ip, self.address = address["id"], address["floating_ip_address"]
