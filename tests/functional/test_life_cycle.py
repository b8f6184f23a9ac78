"""Nova is never refused: an admin takes a locked server through its whole life."""

import json

import pytest

from tests.support.computes import (
    HOST,
    forced_down,
    held_in_build,
    migrations_settle,
    only_on,
)
from tests.support.user import ok, refusal
from tests.support.waiting import eventually


def boot_locked(alice, networks=None):
    server = alice.boot(networks)
    alice.lock(server, "life cycle")
    return server


def assert_wired_and_locked(admin, server, host=None):
    eventually(lambda: host in (None, admin.show(server)[HOST]))
    body = admin.wait(server, "ACTIVE")
    assert body["locked"]
    ports = admin.ports(device_id=server.id)
    assert sorted(port["id"] for port in ports) == sorted(server.ports)
    for port in ports:
        assert port["binding:host_id"] == body[HOST]
        assert port["binding:vif_type"] not in ("unbound", "binding_failed")
        refusal(admin.delete_port(port["id"]))
    return body


def delete_without_trace(admin, server):
    admin.delete(server)
    admin.assert_nothing_left(server)


def test_deleting_unbinds_and_deletes_novas_ports_and_frees_the_users(alice, admin, neutron):
    own = alice.new_port()
    server = boot_locked(alice, [{"uuid": alice.private}, {"port": own}])
    (novas,) = set(server.ports) - {own}

    with neutron.journal() as served:
        response = admin.nova.delete(f"/servers/{server.id}")
        admin.wait_gone(server)
        eventually(lambda: admin.port_lock(server.id) is None)

    writes = [r for r in served if r["path"] == f"/v2.0/ports/{novas}" and r["method"] != "GET"]
    assert {r["for_server"] for r in writes} == {server.id}
    # The compute's requests and the conductor's.
    request_ids = {r["global_request_id"] for r in served if r["method"] != "GET"}
    assert request_ids == {response.headers["X-OpenStack-Request-ID"]}
    assert [(r["method"], r["status"]) for r in writes] == [("PUT", 200), ("DELETE", 204)]
    assert json.loads(writes[0]["body"]) == {"port": {"binding:host_id": None, "device_owner": ""}}
    admin.assert_nothing_left(server)
    assert (alice.port(own)["device_id"], alice.port(own)["locked"]) == ("", False)
    assert alice.delete_port(own).status_code == 204


def test_a_port_that_is_already_gone_does_not_stop_the_other_two(alice, admin, service, neutron):
    server = boot_locked(alice, [{"uuid": alice.private}] * 3)

    # Nova has listed all three by the time of its first unbind.
    with neutron.journal() as served, neutron.fault('PUT.*"device_owner": ""', "hold") as unbind:
        ok(admin.nova.delete(f"/servers/{server.id}"))
        unbind.wait()
        ok(service.delete_port(server.ports[0]))
        unbind.lift()
        admin.wait_gone(server)

    for port in server.ports[1:]:
        writes = [r for r in served if r["path"] == f"/v2.0/ports/{port}" and r["method"] != "GET"]
        assert [(r["method"], r["status"]) for r in writes] == [("PUT", 200), ("DELETE", 204)]
    admin.assert_nothing_left(server)


def test_a_failed_release_does_not_fail_the_delete(alice, admin, neutron, commands):
    server = boot_locked(alice)
    with neutron.fault(f"/port-locks.*{server.id}", "error") as release:
        admin.delete(server)
        release.wait()

    assert commands.sync_json("--instance", server.id)["released"] == 1
    admin.assert_nothing_left(server)


def test_attach_on_a_network_with_a_dns_domain_and_detach(locked, alice, admin):
    network = alice.network(dns_domain="life.test.")

    port = admin.attach(locked, net_id=network)

    assert (alice.port(port)["dns_name"], alice.port(port)["locked"]) == (locked.name, True)
    admin.detach(locked, port)
    assert alice.ports(id=port) == []
    assert_wired_and_locked(admin, locked)


def test_rebuild_and_shelve_offload_and_unshelve(alice, admin):
    server = boot_locked(alice)

    ok(admin.act(server, "rebuild", {"imageRef": admin.show(server)["image"]["id"]}))
    assert_wired_and_locked(admin, server)
    ok(admin.act(server, "shelve"))
    admin.wait(server, "SHELVED_OFFLOADED")
    refusal(admin.delete_port(server.port))
    ok(admin.act(server, "unshelve"))
    assert_wired_and_locked(admin, server)
    ok(admin.act(server, "shelve"))
    admin.wait(server, "SHELVED_OFFLOADED")
    delete_without_trace(admin, server)


def test_delete_with_a_floating_ip(alice, admin):
    network, public = alice.network(), admin.network(**{"router:external": True})
    router = alice.create("router", external_gateway_info={"network_id": public})["id"]
    interface = {"subnet_id": alice.subnet_of(network)}
    ok(alice.neutron.put(f"/routers/{router}/add_router_interface", json=interface))
    server = boot_locked(alice, [{"uuid": network}])
    floating = alice.create("floatingip", floating_network_id=public, port_id=server.port)["id"]

    delete_without_trace(admin, server)

    assert ok(alice.neutron.get(f"/floatingips/{floating}"))["floatingip"]["port_id"] is None


def test_delete_with_the_compute_down(alice, admin):
    server = boot_locked(alice)
    with forced_down(admin, admin.show(server)[HOST]):
        delete_without_trace(admin, server)


def test_a_server_locked_while_it_builds_comes_up_locked(alice, admin):
    with held_in_build(alice, then="go") as server:
        alice.lock(server)

    assert_wired_and_locked(admin, server)
    delete_without_trace(admin, server)


def test_a_boot_that_fails_after_it_was_locked_leaves_no_port(alice, admin):
    with held_in_build(alice, then="abort") as server:
        alice.lock(server)
        refusal(alice.delete_port(server.port))

    admin.wait(server, "ERROR")
    assert admin.ports(device_id=server.id) == []
    delete_without_trace(admin, server)


@pytest.mark.full
class TestMoves:
    @pytest.fixture
    def server(self, alice, admin):
        """A locked server on compute1, which must leave nothing behind."""
        with only_on(admin, "compute1"):
            server = boot_locked(alice)
        yield server
        delete_without_trace(admin, server)

    def resize(self, admin, server, to, flavor, then):
        with only_on(admin, to):
            ok(admin.act(server, "resize", {"flavorRef": flavor}))
            assert admin.wait(server, "VERIFY_RESIZE")[HOST] == to
        refusal(admin.delete_port(server.port))
        ok(admin.act(server, then))
        migrations_settle(admin, server)

    def test_live_and_cold_migration(self, server, admin):
        ok(admin.act(server, "os-migrateLive", {"host": "compute2", "block_migration": "auto"}))
        assert_wired_and_locked(admin, server, "compute2")
        ok(admin.act(server, "migrate", {"host": "compute1"}))
        admin.wait(server, "VERIFY_RESIZE")
        ok(admin.act(server, "confirmResize"))
        assert_wired_and_locked(admin, server, "compute1")

    @pytest.mark.parametrize("host", ["compute2", "compute3"], ids=["in a cell", "across cells"])
    def test_resize_with_revert_and_with_confirm(self, server, admin, host):
        self.resize(admin, server, host, "large", "revertResize")
        assert assert_wired_and_locked(admin, server, "compute1")["flavor"]["ram"] == 64
        self.resize(admin, server, host, "large", "confirmResize")
        assert assert_wired_and_locked(admin, server, host)["flavor"]["ram"] == 128

    def test_sync_heals_an_unlock_that_a_cross_cell_revert_discards(self, server, admin, commands):
        with only_on(admin, "compute3"):
            ok(admin.act(server, "resize", {"flavorRef": "large"}))
            admin.wait(server, "VERIFY_RESIZE")
        admin.unlock(server)
        # The hidden copy in the first cell is still locked, and must not count.
        assert commands.sync("--verbose").stdout.count(server.id) == 0
        ok(admin.act(server, "revertResize"))
        eventually(lambda: admin.nova.get(f"/servers/{server.id}").text.count('"compute1"'))
        admin.wait(server, "ACTIVE")

        assert commands.sync_json("--instance", server.id)["added"] == 1
        assert_wired_and_locked(admin, server, "compute1")

    def test_evacuation(self, server, admin):
        with forced_down(admin, "compute1"):
            ok(admin.act(server, "evacuate", {"host": "compute2"}))
            assert_wired_and_locked(admin, server, "compute2")
            migrations_settle(admin, server)


@pytest.mark.full
def test_a_rescheduled_build_keeps_its_lock(alice, admin):
    with only_on(admin, "compute1", "compute2"), held_in_build(alice, "reschedule") as server:
        alice.lock(server)
        first_host = admin.show(server)[HOST]

    assert admin.wait(server, "ACTIVE")[HOST] != first_host
    server.ports = [port["id"] for port in admin.ports(device_id=server.id)]
    assert len(server.ports) == 1
    assert_wired_and_locked(admin, server)


@pytest.mark.full
def test_a_soft_deleted_server_keeps_its_lock_until_reclaim(alice, admin, cloud, commands):
    server = boot_locked(alice)
    host = admin.show(server)[HOST]

    with cloud.extra_api("soft", "nova", {"DEFAULT": {"reclaim_instance_interval": 3600}}) as url:

        def soft_delete():
            ok(admin.through(nova_url=url).nova.delete(f"/servers/{server.id}"))
            admin.wait(server, "SOFT_DELETED")

        soft_delete()
        assert server.id not in commands.sync("--verbose").stdout
        refusal(admin.delete_port(server.port))
        ok(admin.act(server, "restore"))
        assert_wired_and_locked(admin, server)
        soft_delete()

    with cloud.database(f"nova_{cloud.site.computes[host]}").begin() as connection:
        connection.exec_driver_sql(
            f"UPDATE instances SET deleted_at = '2020-01-01' WHERE uuid = '{server.id}'"
        )
    (cloud.site.root / "control" / f"reclaim-{host}").touch()
    admin.wait_gone(server)
    admin.assert_nothing_left(server)
