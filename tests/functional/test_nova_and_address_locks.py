"""An address lock keeps the address from Nova, and stops nothing else about the server."""

import pytest

from nova_port_lock import api
from tests.support import configs
from tests.support.computes import (
    HOST,
    forced_down,
    held_in_build,
    migrations_settle,
    only_on,
)
from tests.support.user import ok
from tests.support.waiting import eventually

OLD = {"microversion": "2.35"}
WIRING = ("binding:host_id", "binding:vif_type", "device_id", "device_owner", "dns_name")


def lock_address(user, kind, id_):
    body = {api.ADDRESS_LOCK: {"resource_type": kind, "resource_id": id_}}
    ok(user.neutron.post(api.ADDRESS_LOCK_PATH, json=body))


def assert_kept_unbound(admin, port_id):
    port = admin.port(port_id)
    assert [port[name] for name in WIRING] == ["", "unbound", "", "", ""]


def assert_a_successor_gets_the_address(alice, port_id, addresses):
    successor = alice.boot([{"port": port_id}])
    (shown,) = alice.show(successor)["addresses"].values()
    assert [each["addr"] for each in shown] == [each["ip_address"] for each in addresses]


@pytest.mark.full
def test_a_server_is_rebooted_resized_and_deleted_and_its_successor_gets_its_address(alice, admin):
    with only_on(admin, "compute1", "compute2"):
        server = alice.boot()
        addresses = alice.port(server.port)["fixed_ips"]
        lock_address(alice, "port", server.port)

        alice.hard_reboot(server)
        ok(alice.act(server, "resize", {"flavorRef": "large"}))
        alice.wait(server, "VERIFY_RESIZE")
    ok(alice.act(server, "confirmResize"))
    migrations_settle(admin, server)
    assert alice.wait(server, "ACTIVE")["flavor"]["ram"] == 128
    alice.delete(server)

    assert_kept_unbound(admin, server.port)
    assert_a_successor_gets_the_address(alice, server.port, addresses)


@pytest.mark.heavy
def test_a_delete_keeps_that_port_and_adds_no_request_for_the_other(alice, admin, neutron, cloud):
    server = alice.boot([{"uuid": alice.private}] * 2)
    kept, other = server.ports
    addresses = alice.port(kept)["fixed_ips"]
    lock_address(alice, "port", kept)

    # Through a new API process: the compute may remember an earlier test's in-use mode.
    with (
        cloud.extra_api("fresh", "nova", {}) as url,
        forced_down(admin, admin.show(server)[HOST]),
        neutron.journal() as served,
    ):
        alice.through(nova_url=url).delete(server)

    assert [r["method"] for r in served if f"/ports/{other}" in r["path"]] == ["DELETE"]
    assert alice.ports(id=other) == []
    assert_kept_unbound(admin, kept)
    assert_a_successor_gets_the_address(alice, kept, addresses)


@pytest.mark.parametrize(
    "nova",
    [
        pytest.param("service tokens"),
        pytest.param("none", marks=pytest.mark.cloud(nova=configs.NO_SERVICE_TOKENS)),
    ],
)
@pytest.mark.heavy
def test_the_port_outlives_a_detach_a_failed_build_and_a_locked_servers_delete(alice, admin, nova):
    with held_in_build(alice, then="abort") as failed:
        lock_address(alice, "port", failed.port)
    alice.wait(failed, "ERROR")
    assert_kept_unbound(admin, failed.port)

    server = alice.boot([{"uuid": alice.private}] * 2)
    detached, last = server.ports
    for port in server.ports:
        lock_address(alice, "port", port)
    alice.detach(server, detached)
    assert_kept_unbound(admin, detached)
    alice.hard_reboot(server)

    alice.lock(server)
    admin.delete(server)
    assert_kept_unbound(admin, last)


@pytest.mark.full
def test_the_port_outlives_a_reschedule(alice, admin):
    with only_on(admin, "compute1", "compute2"), held_in_build(alice, "reschedule") as server:
        lock_address(alice, "port", server.port)

    alice.wait(server, "ACTIVE")
    assert_kept_unbound(admin, server.port)
    assert len(alice.ports(device_id=server.id)) == 1


def test_novas_older_calls_do_not_release_a_locked_address(alice, admin, neutron):
    network, _ = alice.routed_network()
    server = alice.boot([{"uuid": network}])
    (fixed,) = alice.port(server.port)["fixed_ips"]
    floating = alice.create("floatingip", floating_network_id=alice.public)
    address = {"address": floating["floating_ip_address"]}
    lock_address(alice, "floatingip", floating["id"])
    lock_address(alice, "port", server.port)

    def assert_release_is_refused():
        before = ok(alice.neutron.get(f"/floatingips/{floating['id']}"))
        for user in (alice, admin):
            response = user.nova.delete(f"/os-floating-ips/{floating['id']}", **OLD)
            assert response.status_code == 409, response.text
            assert "openstack address lock delete" in response.text
        assert ok(alice.neutron.get(f"/floatingips/{floating['id']}")) == before

    assert_release_is_refused()
    ok(alice.act(server, "addFloatingIp", address, **OLD))
    assert_release_is_refused()
    ok(alice.act(server, "removeFloatingIp", address, **OLD))

    # Nova answers this before its compute has asked Neutron.
    log = neutron.log()
    ok(alice.act(server, "removeFixedIp", {"address": fixed["ip_address"]}, **OLD))
    eventually(lambda: [line for line in log.lines(api.REFUSAL_LINE) if server.port in line])
    assert alice.port(server.port)["fixed_ips"] == [fixed]
