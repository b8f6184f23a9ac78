"""Nova acts for one server on a port id that by now belongs to another, locked server."""

import pytest

from tests.functional.support.computes import HOST, migrations_settle, only_on
from tests.functional.support.user import ok
from tests.functional.support.waiting import eventually

WIRING = ("binding:host_id", "binding:vif_type", "device_id", "device_owner", "dns_name", "locked")

# As when an event is lost. Any event, even a late one from the boot, would refresh Nova's cache.
nova_is_not_told = pytest.mark.cloud(
    neutron={"DEFAULT": {"notify_nova_on_port_data_changes": False}}
)


def state(admin, service, port_id):
    port = admin.port(port_id)
    bindings = ok(service.neutron.get(f"/ports/{port_id}/bindings"))["bindings"]
    return {name: port[name] for name in WIRING}, bindings


def test_the_loser_of_a_race_for_a_port_leaves_it_to_the_locked_winner(
    alice, admin, service, neutron
):
    first, port = alice.new_port(), alice.new_port()
    # The loser has found both ports free by the time that it takes the first.
    with neutron.fault(f"PUT /v2.0/ports/{first}", "hold", times=1) as taking:
        loser = alice.start_boot([{"port": first}, {"port": port}])
        taking.wait()
        winner = alice.boot([{"port": port}])
        alice.lock(winner)
        before = state(admin, service, port)

    alice.wait(loser, "ERROR")
    alice.delete(loser)

    assert state(admin, service, port) == before
    assert alice.port(first)["device_id"] == ""
    admin.hard_reboot(winner)


def test_a_locked_trunks_subport_cannot_be_attached_to_another_server(server, alice, admin):
    keeper, subport = alice.boot(), alice.new_port()
    vlan = {"port_id": subport, "segmentation_type": "vlan", "segmentation_id": 5}
    alice.create("trunk", port_id=keeper.port, sub_ports=[vlan])
    alice.lock(keeper)

    body = {"interfaceAttachment": {"port_id": subport}}
    assert alice.nova.post(f"/servers/{server.id}/os-interface", json=body).status_code == 409

    assert alice.port(subport)["device_id"] != server.id


@pytest.fixture(scope="module")
def keeper(alice):
    server = alice.boot()
    alice.lock(server)
    return server


@pytest.fixture
def lose_port(keeper, admin, service):
    """Give a server's port to the locked keeper, and fail the test if Nova then touches it."""
    taken = {}

    def lose(port_id):
        wiring = {"device_id": keeper.id, "binding:host_id": admin.show(keeper)[HOST]}
        ok(service.update_port(port_id, **wiring))
        taken[port_id] = state(admin, service, port_id)

    yield lose
    assert {port_id: state(admin, service, port_id) for port_id in taken} == taken != {}


def boot_on_own_port(alice):
    port = alice.new_port()
    return alice.boot([{"uuid": alice.private}, {"port": port}]), port


@nova_is_not_told
def test_a_delete(alice, lose_port):
    server, port = boot_on_own_port(alice)
    lose_port(port)

    alice.delete(server)

    assert alice.ports(device_id=server.id) == []


@nova_is_not_told
@pytest.mark.parametrize("made_by", ["Nova", "the user"])
def test_a_detach(alice, lose_port, made_by):
    server, own = boot_on_own_port(alice)
    port = own if made_by == "the user" else next(each for each in server.ports if each != own)
    lose_port(port)

    alice.detach(server, port)


@nova_is_not_told
def test_a_shelve(alice, admin, lose_port):
    server, port = boot_on_own_port(alice)
    lose_port(port)

    ok(alice.act(server, "shelve"))

    admin.wait(server, "SHELVED_OFFLOADED")
    assert [each["binding:host_id"] for each in admin.ports(device_id=server.id)] == [""]


@nova_is_not_told
@pytest.mark.full
@pytest.mark.parametrize("host", ["compute2", "compute3"], ids=["live", "across cells"])
def test_a_move(alice, admin, lose_port, host):
    with only_on(admin, "compute1"):
        server, port = boot_on_own_port(alice)
    lose_port(port)

    with only_on(admin, host):
        if host == "compute2":
            ok(admin.act(server, "os-migrateLive", {"host": host, "block_migration": "auto"}))
        else:
            ok(admin.act(server, "resize", {"flavorRef": "large"}))
            admin.wait(server, "VERIFY_RESIZE")
            ok(admin.act(server, "confirmResize"))
        eventually(lambda: admin.show(server)[HOST] == host)
    migrations_settle(admin, server)

    assert [each["binding:host_id"] for each in admin.ports(device_id=server.id)] == [host]
