"""Nova acts for one server on a port id that by now belongs to another, locked server."""

import contextlib
import json
import threading

# By name: once Neutron is imported, `http.server` is eventlet's green copy of the module.
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support import configs
from tests.support.computes import HOST, forced_down, migrations_settle, only_on
from tests.support.pasting import paste
from tests.support.user import new_id, ok
from tests.support.waiting import eventually

WIRING = ("binding:host_id", "binding:vif_type", "device_id", "device_owner", "dns_name", "locked")

# As when an event is lost.
nova_is_not_told = pytest.mark.cloud(neutron=configs.NO_EVENTS)


def state(admin, service, port_id):
    port = admin.port(port_id)
    bindings = ok(service.neutron.get(f"/ports/{port_id}/bindings"))["bindings"]
    return {name: port[name] for name in WIRING}, bindings


@pytest.mark.heavy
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


@pytest.mark.heavy
def test_a_held_vip_is_attached_to_another_server_only_under_a_waiver(
    server, alice, admin, neutron, commands, profile
):
    vip = alice.new_port()
    pairs = [{"ip_address": alice.port(vip)["fixed_ips"][0]["ip_address"]}]
    keeper = alice.boot([{"port": alice.new_port(allowed_address_pairs=pairs)}])
    alice.lock(keeper)
    before = admin.ports(id=vip, fields=WIRING)

    with neutron.options(path_protection="enforce"):
        body = {"interfaceAttachment": {"port_id": vip}}
        response = alice.nova.post(f"/servers/{server.id}/os-interface", json=body)
        loser = alice.start_boot([{"port": vip}])
        alice.wait(loser, "ERROR")
        alice.delete(loser)

        assert response.status_code == 409
        assert admin.ports(id=vip, fields=WIRING) == before
        assert [port["id"] for port in alice.ports(device_id=server.id)] == server.ports

        paste(commands, alice, response.json()["conflictingRequest"]["message"])
        if profile == "ovn":
            # The waiver passes our guard, and OVN then binds no VIP, whether held or not.
            log = neutron.log()
            assert not alice.nova.post(f"/servers/{server.id}/os-interface", json=body).ok
            assert log.lines("A virtual logical switch port cannot be bound to a host")
        else:
            alice.detach(server, alice.attach(server, port_id=vip))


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
    # First, as Nova gives up on a move's other ports after one that has no new binding.
    return alice.boot([{"port": port}, {"uuid": alice.private}]), port


@nova_is_not_told
def test_a_delete(alice, lose_port):
    server, port = boot_on_own_port(alice)
    lose_port(port)

    alice.delete(server)

    assert alice.ports(device_id=server.id) == []


@contextlib.contextmanager
def recording_cyborg():
    """Yields its URL, and the paths of the deletes that it gets."""
    deletes = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            """Version discovery."""
            link = {"rel": "self", "href": f"http://{self.headers['Host']}/v2"}
            version = {"id": "v2.0", "status": "CURRENT", "links": [link]}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"version": version}).encode())

        def do_DELETE(self):
            deletes.append(self.path)
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as cyborg:
        threading.Thread(target=cyborg.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{cyborg.server_port}/v2", deletes
        finally:
            cyborg.shutdown()


@nova_is_not_told
@pytest.mark.heavy
def test_a_delete_frees_the_accelerators_of_its_own_ports_only(
    alice, admin, service, cloud, neutron, lose_port
):
    requests = {alice.new_port(): new_id() for _ in range(3)}
    lost, failing, plain = requests
    server = alice.boot([{"port": port} for port in requests])
    for port, request in requests.items():
        ok(service.update_port(port, **{"binding:profile": {"arq_uuid": request}}))
    lose_port(lost)

    # With its compute down, the API process lets go of the ports itself.
    with (
        recording_cyborg() as (cyborg, deletes),
        cloud.extra_api("accelerated", "nova", {"cyborg": {"endpoint_override": cyborg}}) as url,
        forced_down(admin, admin.show(server)[HOST]),
        neutron.fault(f"PUT /v2.0/ports/{failing}", "error"),
    ):
        # Nova reads the port with the caller's token, and a member doesn't see its profile.
        admin.through(nova_url=url).delete(server)

    freed = [path.rpartition("=")[2] for path in deletes]
    assert sorted(freed) == sorted([requests[failing], requests[plain]])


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
def test_a_move(alice, admin, service, lose_port, host):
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

    (own,) = admin.ports(device_id=server.id)
    assert admin.wait(server, "ACTIVE")[HOST] == own["binding:host_id"] == host
    _, bindings = state(admin, service, own["id"])
    assert [each["host"] for each in bindings if each["status"] == "ACTIVE"] == [host]
