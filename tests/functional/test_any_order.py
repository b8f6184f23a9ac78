"""Either half may be installed or removed first."""

import pytest

from sandbox import config
from tests.support import configs
from tests.support.neutron import Log, unbinds
from tests.support.user import ok, refusal


def use_and_delete_while_locked(admin, alice, server):
    network = alice.network(dns_domain="order.test.")
    admin.detach(server, admin.attach(server, net_id=network))
    ok(admin.act(server, "shelve"))
    admin.wait(server, "SHELVED_OFFLOADED")
    ok(admin.act(server, "unshelve"))
    admin.wait(server, "ACTIVE")
    admin.delete(server)
    assert admin.ports(device_id=server.id) == []


@pytest.mark.cloud(nova=configs.STOCK_NOVA)
def test_stock_nova_with_our_neutron(alice, admin, commands):
    server = alice.boot()
    alice.lock(server)
    assert alice.port_lock(server.id) is None
    assert commands.sync().returncode == 0
    refusal(admin.delete_port(server.port))

    use_and_delete_while_locked(admin, alice, server)

    assert commands.sync_json()["released"] == 1
    admin.assert_nothing_left(server)


@pytest.mark.cloud(nova=configs.STOCK_NOVA)
def test_after_the_nova_half_is_removed_all_locks_can_be_released(locked, alice, admin, commands):
    """The steps of docs/operator/install.md."""
    assert commands.sync().returncode == 0
    refusal(admin.delete_port(locked.port))

    listed = commands.openstack(admin, "port", "lock", "list", "-f", "value", "-c", "Server")
    deleted = commands.openstack(admin, "port", "lock", "delete", *listed.stdout.split())

    assert deleted.returncode == 0
    assert admin.ports(locked=True) == []
    assert alice.show(locked)["locked"]


@pytest.mark.cloud(neutron=config.STOCK_NEUTRON)
def test_our_nova_with_stock_neutron_acts_as_stock_nova(alice, admin, neutron, commands):
    server = alice.boot()
    alice.lock(server)
    ok(alice.act(server, "removeSecurityGroup", {"name": "default"}))
    assert "locked" not in alice.port(server.port)

    with neutron.journal() as served:
        use_and_delete_while_locked(admin, alice, server)

    deleted = [each["path"] for each in served if each["method"] == "DELETE"]
    assert f"/v2.0/ports/{server.port}" in deleted
    assert unbinds(served) == []
    result = commands.sync()
    assert result.returncode == 2
    assert "Add port_lock to service_plugins" in result.stderr


def test_neutron_loses_and_gains_the_extension_under_a_running_nova(server, alice, cloud, commands):
    other = alice.boot()
    alice.lock(other)
    # A process warns once in ten minutes, and this one may have done so for another test.
    cloud.restart("nova-api")
    nova, log = cloud.processes["nova-api"], Log(cloud, "nova-api")

    cloud.configure(neutron=config.STOCK_NEUTRON)
    alice.unlock(other)
    alice.lock(server)
    ok(alice.update_port(server.port, admin_state_up=False))
    ok(alice.update_port(server.port, admin_state_up=True))
    assert len(log.lines("Server locks don't protect ports")) == 1

    cloud.configure(neutron={})
    report = commands.sync_json("--verbose")
    assert {"action": "add", "server": server.id} in report["changes"]
    assert {"action": "release", "server": other.id} in report["changes"]
    alice.lock(other)
    for each in (server, other):
        refusal(alice.delete_port(each.port))
    assert cloud.processes["nova-api"] is nova
