"""A server with one of everything on its path."""

from tests.support.user import ok

REASON = "month-end run"


def plug(user, router, network):
    """The id of the router's new interface."""
    path, subnet = f"/routers/{router}/add_router_interface", user.subnet_of(network)
    return ok(user.neutron.put(path, json={"subnet_id": subnet}))["port_id"]


def ssh_rule(user, group, port=22, **fields):
    ports = {"protocol": "tcp", "port_range_min": port, "port_range_max": port}
    rule = {"security_group_id": group, "direction": "ingress", **ports, **fields}
    return user.create("security_group_rule", **rule)["id"]


class Estate:
    def __init__(self, user):
        self.network = user.network(name="backoffice")
        self.subnet = user.subnet_of(self.network)
        ok(user.neutron.put(f"/subnets/{self.subnet}", json={"subnet": {"name": "ledger"}}))
        gateway = {"network_id": user.public}
        self.router = user.create("router", name="edge", external_gateway_info=gateway)["id"]
        self.interface = plug(user, self.router, self.network)

        self.group = user.create("security_group", name="ssh")["id"]
        self.bastions = user.create("security_group", name="bastions")["id"]
        self.rule = ssh_rule(user, self.group, remote_group_id=self.bastions)

        self.port = user.new_port(
            name="payroll-eth0", network_id=self.network, security_groups=[self.group]
        )
        self.fixed_ip = user.port(self.port)["fixed_ips"][0]["ip_address"]
        self.port_name = f"payroll-eth0 ({self.fixed_ip} on backoffice)"
        self.server = user.boot([{"port": self.port}], name="payroll")
        address = user.create("floatingip", floating_network_id=user.public, port_id=self.port)
        self.floating_ip, self.address = address["id"], address["floating_ip_address"]
