"""Accidents that take several requests, each without path protection and then with it."""

import pytest

from nova_port_lock import api
from sandbox.packets.guest import Guest
from tests.packets.support import layout
from tests.packets.support.calls import delete, update
from tests.packets.support.cases import again, remove_interface
from tests.support.commands import Commands
from tests.support.neutron import NeutronControl
from tests.support.user import User, ok, refusal
from tests.support.waiting import eventually

INGRESS = ("from_outside", "from_neighbours", "from_newcomers", "from_office", "from_ipv6")


def path_protection_off(cloud):
    return NeutronControl(cloud).options(path_protection="off")


def test_a_controller_cannot_delete_the_rules_that_let_traffic_in(locked, probes, cloud, alice):
    deletions = [delete(f"/security-group-rules/{{{name}}}") for name in INGRESS]
    inbound = {"floating", "vip", "forwarding", "neighbour", "routed", "subport"}
    inbound |= {"ipv6", "ipv6-neighbour"}

    for call in deletions:
        refusal(locked.send(alice, call), api.PATH_LOCKED)
    assert probes.stopped(locked) == set()

    with path_protection_off(cloud):
        for call in deletions:
            ok(locked.send(alice, call))
        assert probes.stopped(locked, inbound) == inbound
    for name in INGRESS:
        locked.as_owner(layout.PARTS[name])


def test_the_router_beyond_a_transit_network_cannot_be_torn_down(locked, probes, cloud, alice):
    steps = [
        update("/routers/{border}", routes=[]),
        remove_interface("{border}", subnet_id="{transit_v4}"),
        delete("/routers/{border}"),
    ]

    for call, kind in zip(steps, (api.PATH_LOCKED, api.PATH_LOCKED, "RouterInUse")):
        refusal(locked.send(alice, call), kind)
    assert probes.stopped(locked) == set()

    with path_protection_off(cloud):
        for call in steps:
            ok(locked.send(alice, call))
        assert probes.stopped(locked, {"transit"}) == {"transit"}
        locked.run(*again("border", "border_transit", "way_back"))


@pytest.fixture
def lone_guest(cloud, admin, probes):
    """The guest of bob's only server: locked, behind a router, and with no floating IP."""
    bob = User(cloud, "bob")
    network = bob.create("network")["id"]
    subnet = bob.create("subnet", network_id=network, cidr="198.51.100.0/24", ip_version=4)["id"]
    router = bob.create("router", external_gateway_info={"network_id": bob.public})["id"]
    ok(bob.neutron.put(f"/routers/{router}/add_router_interface", json={"subnet_id": subnet}))
    # The clean-up passes over a network with a metadata port, which only OVN has.
    for port in admin.ports(network_id=network, device_owner="network:distributed"):
        ok(admin.delete_port(port["id"]))
    server = bob.boot([{"uuid": network}])
    guest = Guest(probes.switch, bob.port(server.port)["mac_address"])
    probes.switch.plug(guest.cable, admin.port(server.port))
    bob.lock(server, "long simulation")
    yield bob, guest
    guest.close()


def test_a_project_cleanup_leaves_a_locked_server_its_way_out(cloud, probes, lone_guest):
    bob, guest = lone_guest

    def gets_out():
        probes.settle()
        return guest.renew() and guest.fetch(layout.BEYOND)

    def clean_up():
        Commands(cloud).openstack(bob, "project", "cleanup", "--auth-project", "--auto-approve")

    eventually(gets_out)

    clean_up()
    eventually(gets_out)

    with path_protection_off(cloud):
        clean_up()
    assert ok(bob.neutron.get("/routers"))["routers"] == []
    assert not gets_out()
