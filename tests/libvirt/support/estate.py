"""Alice's networks, and her ports by the part that each plays."""

from tests.support.computes import only_on
from tests.support.user import ok

# The one on which the guest asks for a lease.
VLAN = 100


class Estate:
    """Networks behind one router, and a group that lets pings in."""

    def __init__(self, alice, admin):
        self._alice, self._admin = alice, admin
        self.networks = {}
        self.networks["front"], router = alice.routed_network()
        # Nova's own schema rejects a server on a network without a name.
        front = {"network": {"name": "front"}}
        ok(alice.neutron.put(f"/networks/{self.networks['front']}", json=front))
        for name in ("back", "tagged", "spare"):
            self.networks[name] = alice.network(name=name)
            interface = {"subnet_id": alice.subnet_of(self.networks[name])}
            ok(alice.neutron.put(f"/routers/{router}/add_router_interface", json=interface))
        (default,) = ok(alice.neutron.get("/security-groups?name=default"))["security_groups"]
        pings = {"direction": "ingress", "protocol": "icmp", "remote_ip_prefix": "203.0.113.1/32"}
        alice.create("security_group_rule", security_group_id=default["id"], **pings)

    def publish(self, port):
        """Give the port a floating IP, and return that address."""
        where = {"floating_network_id": self._alice.public, "port_id": port}
        return self._alice.create("floatingip", **where)["floating_ip_address"]

    def boot(self, host, *nics):
        """A server on that host. Unless told otherwise, Nova makes it a port on `front`."""
        with only_on(self._admin, host):
            return self._alice.boot(list(nics) or [{"uuid": self.networks["front"]}])

    def trunk(self):
        """A new trunk's parent and subport."""
        parent = self._alice.create("port", network_id=self.networks["back"])
        # A guest's VLAN interface has the MAC of its NIC.
        subport = self._alice.new_port(self.networks["tagged"], mac_address=parent["mac_address"])
        tagged = {"port_id": subport, "segmentation_type": "vlan", "segmentation_id": VLAN}
        self._alice.create("trunk", port_id=parent["id"], sub_ports=[tagged])
        return parent["id"], subport
