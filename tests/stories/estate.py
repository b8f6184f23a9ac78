"""A project's server, with all that its lock can hold."""

from tests.support.user import ok


class Estate:
    """Each resource has the same name as the server."""

    def __init__(self, owner, name):
        self.owner, self.name = owner, name
        self.network = owner.network(name=name)
        self.subnet = owner.subnet_of(self.network)
        gateway = {"network_id": owner.public}
        self.router = owner.create("router", name=name, external_gateway_info=gateway)["id"]
        interface = {"subnet_id": self.subnet}
        ok(owner.neutron.put(f"/routers/{self.router}/add_router_interface", json=interface))
        self.group = owner.create("security_group", name=name)["id"]
        networks, groups = [{"uuid": self.network}], [{"name": self.group}]
        self.server = owner.boot(networks, name=name, security_groups=groups)
        self.port = self.server.port
        self.address = owner.port(self.port)["fixed_ips"][0]["ip_address"]

    def retire(self, admin):
        """Free the name for the next one."""
        admin.delete(self.server)
        for kind in ("network", "router"):
            ok(self.update(admin, kind, name=""))
        ok(admin.neutron.delete(f"/security-groups/{self.group}"))

    def lock(self, reason="payroll run"):
        self.owner.lock(self.server, reason)

    def read(self, kind):
        """Its network, subnet, router or port, as it is now."""
        return ok(self.owner.neutron.get(f"/{kind}s/{getattr(self, kind)}"))[kind]

    def update(self, user, kind, **fields):
        return user.neutron.put(f"/{kind}s/{getattr(self, kind)}", json={kind: fields})
