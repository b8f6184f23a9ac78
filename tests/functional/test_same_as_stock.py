"""One life of a server, on a stock cloud and then on ours, unlocked and locked."""

import collections

import pytest

from sandbox import config
from tests.support import configs
from tests.support.computes import HOST, forced_down, migrations_settle, only_on
from tests.support.neutron import is_remembered, is_unbind, shape
from tests.support.user import User, new_id, ok
from tests.support.waiting import eventually

WIRING = ("admin_state_up", "binding:host_id", "binding:vif_type", "device_owner", "dns_name")
STOCK_NOVA = config.merge(configs.STOCK_NOVA, configs.NO_HEALING)
STOCK_NEUTRON = config.merge(config.STOCK_NEUTRON, configs.NO_EVENTS)
SHOWING = f"req-{new_id()}"


class Observer(User):
    def try_show(self, server):
        """Marked, since it makes Nova ask Neutron as often as the test happens to look."""
        headers = {"X-OpenStack-Request-ID": SHOWING}
        return self.nova.get(f"/servers/{server.id}", headers=headers)


def life(admin, server, network, own_port):
    """Yields after each step."""

    def act(action, arguments=None, status="ACTIVE", host=None):
        ok(admin.act(server, action, arguments))
        eventually(lambda: host in (None, admin.show(server)[HOST]))
        admin.wait(server, status)
        if status != "VERIFY_RESIZE":
            migrations_settle(admin, server)
        return action

    port = admin.attach(server, net_id=network)
    yield "attach"
    admin.detach(server, port)
    yield "detach"
    admin.attach(server, port_id=own_port)
    yield "attach the user's port"
    yield act("os-migrateLive", {"host": "compute2", "block_migration": "auto"}, host="compute2")
    yield act("migrate", {"host": "compute1"}, "VERIFY_RESIZE")
    yield act("revertResize", host="compute2")
    yield act("rebuild", {"imageRef": admin.show(server)["image"]["id"]})
    with forced_down(admin, "compute2"):
        yield act("evacuate", {"host": "compute1"}, host="compute1")
    with only_on(admin, "compute3"):
        yield act("resize", {"flavorRef": "large"}, "VERIFY_RESIZE")
        yield act("confirmResize")
        yield act("shelve", status="SHELVED_OFFLOADED")
        yield act("unshelve")


def delete_has_ended(admin, server):
    """Nova closes this event last of all, after our release of the lock."""
    actions = f"/servers/{server.id}/os-instance-actions"
    request_id = ok(admin.nova.get(actions))["instanceActions"][0]["request_id"]
    events = ok(admin.nova.get(f"{actions}/{request_id}"))["instanceAction"]["events"]
    return events and all(event["result"] for event in events)


def observe(alice, admin, neutron, lock, after_each_step):
    """The state after each step, and Nova's requests with their answers."""
    network = alice.network(dns_domain="same.test.")
    first, second = alice.new_port(), alice.new_port(network)
    states = []
    with neutron.journal() as served:
        with only_on(admin, "compute1"):
            server = alice.boot([{"uuid": alice.private}, {"port": first}], name="same")
        if lock:
            alice.lock(server)
        for step in life(admin, server, network, second):
            body, ports = admin.show(server), admin.ports(device_id=server.id)
            wiring = sorted([port[name] for name in WIRING] for port in ports)
            states.append((step, body["status"], body[HOST], wiring))
            after_each_step(ports)
        admin.delete(server)
        eventually(lambda: delete_has_ended(admin, server))
    states.append(("delete", admin.ports(device_id=server.id)))
    novas = [each for each in served if each["global_request_id"] not in (None, SHOWING)]
    return states, [each for each in novas if not is_remembered(each)]


def count(requests):
    """Not in order: Nova's services work side by side, and Neutron lists ports by their ids."""
    return collections.Counter((shape(each), each["status"]) for each in requests)


def is_for_the_lock(request):
    read_before_unbind = request["method"] == "GET" and "fields=locked" in request["path"]
    return "/port-locks" in request["path"] or read_before_unbind or is_unbind(request)


@pytest.mark.full
@pytest.mark.long
@pytest.mark.cloud(nova=STOCK_NOVA, neutron=STOCK_NEUTRON)
def test_nova_makes_stocks_requests_and_gets_the_same_results(neutron, cloud):
    alice, admin = Observer(cloud, "alice"), Observer(cloud, "admin")

    def assert_stock(ports):
        assert all("locked" not in port for port in ports)

    def assert_unlocked(ports):
        assert not any(port["locked"] for port in ports)

    def assert_locked(ports):
        assert all(port["locked"] for port in ports)

    stock_states, stock = observe(alice, admin, neutron, False, assert_stock)
    cloud.configure(nova=configs.NO_HEALING, neutron=configs.NO_EVENTS)
    unlocked_states, unlocked = observe(alice, admin, neutron, False, assert_unlocked)
    with neutron.options(in_use_protection="enforce"):
        locked_states, locked = observe(alice, admin, neutron, True, assert_locked)

    assert unlocked_states == locked_states == stock_states
    *same, after_destroy = unlocked
    assert count(same) == count(stock)
    assert shape(after_destroy) == "GET /v2.0/port-locks?id=ID"
    assert count(each for each in locked if not is_for_the_lock(each)) == count(stock)
    assert count(stock)["DELETE /v2.0/ports/ID", 204] == 2
