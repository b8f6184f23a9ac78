"""One life of a locked server, on a stock cloud and then on ours."""

import collections
import re

import pytest

from sandbox import config
from tests.functional.support import configs
from tests.functional.support.computes import HOST, forced_down, migrations_settle, only_on
from tests.functional.support.neutron import is_unbind
from tests.functional.support.user import ok
from tests.functional.support.waiting import eventually

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
WIRING = ("admin_state_up", "binding:host_id", "binding:vif_type", "device_owner", "dns_name")


def life(admin, server, network):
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


def observe(alice, admin, neutron, after_each_step):
    """The state after each step, and how Neutron answered Nova's writes."""
    network = alice.network(dns_domain="same.test.")
    with only_on(admin, "compute1"):
        server = alice.boot(name="same")
    alice.lock(server)
    states = []
    with neutron.journal() as served:
        for step in life(admin, server, network):
            body, ports = admin.show(server), admin.ports(device_id=server.id)
            wiring = sorted([port[name] for name in WIRING] for port in ports)
            states.append((step, body["status"], body[HOST], body["locked"], wiring))
            after_each_step(ports)
        admin.delete(server)
    states.append(("delete", admin.ports(device_id=server.id)))
    answers = collections.Counter(
        (each["method"], UUID.sub("ID", each["path"]), each["status"])
        for each in served
        if each["method"] != "GET" and "/port-locks" not in each["path"] and not is_unbind(each)
    )
    return states, answers


@pytest.mark.full
@pytest.mark.cloud(nova=configs.STOCK_NOVA, neutron=config.STOCK_NEUTRON)
def test_nova_makes_the_same_writes_and_gets_the_same_results(alice, admin, neutron, cloud):
    def assert_stock(ports):
        assert all("locked" not in port for port in ports)

    def assert_locked(ports):
        assert all(port["locked"] for port in ports)

    stock_states, stock_answers = observe(alice, admin, neutron, assert_stock)
    strictest = {"path_protection": "enforce", "in_use_protection": "enforce"}
    cloud.configure(nova={}, neutron={"port_lock": strictest})
    states, answers = observe(alice, admin, neutron, assert_locked)

    assert states == stock_states
    assert answers == stock_answers
    assert answers["DELETE", "/v2.0/ports/ID", 204] == 2
