"""A refusal, a waiver and an address lock, each judged by whether a real guest answers."""

import pytest

from nova_port_lock import api
from tests.libvirt.support import state
from tests.support.user import ok, refusal
from tests.support.waivers import advised_waiver, end, lock_address, waive


@pytest.fixture
def boot(admin, estate):
    """Boots servers, and deletes what is left of them afterwards."""
    servers = []

    def boot(*where):
        servers.append(estate.boot(*where))
        return servers[-1]

    yield boot
    for server in servers:
        if admin.nova.get(f"/servers/{server.id}").ok:
            admin.delete(server)


@pytest.mark.brief
def test_a_locked_servers_port_cannot_be_deleted_and_its_guest_goes_on_answering(
    alice, admin, boot, estate, outside
):
    server = boot("compute2")
    address = estate.publish(server.port)
    alice.lock(server)
    assert outside.reaches(address)

    for user in (alice, admin):
        refusal(user.delete_port(server.port))
    assert not outside.is_cut_off_from(address)

    alice.unlock(server)
    # From Neutron 29, a member can't delete an attached port.
    ok(admin.delete_port(server.port))
    assert outside.is_cut_off_from(address)


def test_a_waived_mistake_does_cut_the_guest_off(alice, boot, estate, outside):
    server = boot("compute1")
    address = estate.publish(server.port)
    alice.lock(server)
    assert outside.reaches(address)
    refused = alice.update_port(server.port, admin_state_up=False)
    assert not outside.is_cut_off_from(address)

    waiver = waive(alice, **advised_waiver(refused))
    ok(alice.update_port(server.port, admin_state_up=False))

    assert outside.is_cut_off_from(address)
    refusal(alice.delete_port(server.port))
    ok(alice.update_port(server.port, admin_state_up=True))
    ok(end(alice, waiver))
    assert outside.reaches(address)


def test_a_port_with_an_address_lock_brings_its_address_to_a_new_guest(
    alice, admin, boot, estate, outside
):
    old = boot("compute1")
    port = alice.port(old.port)
    address = estate.publish(old.port)
    lock_address(alice, "port", old.port)
    alice.lock(old)
    assert outside.reaches(address)

    admin.delete(old)

    assert outside.is_cut_off_from(address)
    left = state.settled(admin, old, {old.port: "kept"})
    assert left["compute1"] == {"defined": False, "running": False, "taps": [], "ovs": []}
    assert (left["ports"]["kept"]["attached"], left["ports"]["kept"]["host"]) == (False, "")
    refusal(alice.delete_port(old.port), api.ADDRESS_LOCKED)

    new = boot("compute2", {"port": old.port})

    assert outside.reaches(address)
    console = ok(alice.act(new, "os-getConsoleOutput", {}))["output"]
    assert f"eth0 has {port['fixed_ips'][0]['ip_address']} " in console
