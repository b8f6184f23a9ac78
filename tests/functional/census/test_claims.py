"""What the census claims of a route is true: each claim has a request that shows it.

The preview is asked before each, so a held route that it lacks fails here.
"""

import pytest

from nova_port_lock import api
from tests.functional.census import classes, examples, neutron_routes, nova_routes
from tests.functional.census.estate import is_for_nova, our_refusal
from tests.support.user import ok, refusal
from tests.support.waiting import eventually

pytestmark = pytest.mark.real_backends


def routes_of(calls):
    return {
        (is_for_nova(call), classes.find(census(call), call.method, call.path, call.body)[0])
        for call in calls
    }


def census(call):
    return (nova_routes if is_for_nova(call) else neutron_routes).ENTRIES


def routes_where(condition):
    return {
        (service is nova_routes, route)
        for service in (neutron_routes, nova_routes)
        for entry in filter(condition, service.ENTRIES)
        for route in entry.routes
    }


def test_the_held_routes_are_exactly_those_with_an_example_of_a_refusal():
    calls = [*examples.HELD, *examples.HELD_ON_OVN, *examples.HELD_WITH_AGENTS, *examples.BINDINGS]
    calls += [examples.ROUTER_DELETE, examples.BOOT, examples.ATTACH]

    assert routes_of(calls) == routes_where(lambda entry: entry.kind == classes.HELD)


def test_the_routes_that_release_an_address_are_exactly_those_with_an_example():
    calls = [steps[-1] for steps in examples.RELEASING + examples.RELEASING_ON_OVN]
    calls += examples.RELEASING_BY_A_SERVER.values()

    assert routes_of(calls) == routes_where(lambda entry: entry.releases)


def send_and_compare(estate, user, call):
    """The answer, and the tables that changed."""
    for tries_left in (2, 1, 0):
        before = estate.databases.read()
        response = estate.ask_and_send(user, call)
        changed = estate.databases.read().changed_tables(before)
        if response.ok or not changed or not tries_left:
            return response, changed
        # Neutron's late reaction to an event of OVN's can look like a change, but won't recur.
        estate.databases.restore(before)
        estate.databases.settled(pause=1)


def surprises(estate, user, calls, refused=our_refusal):
    """Those of the calls that weren't refused, or changed a row all the same."""
    found, before = {}, estate.databases.settled()
    for call in calls:
        response, changed = send_and_compare(estate, user, estate.fill(call))
        if changed or not refused(response):
            found[str(call)] = (response.status_code, response.text[:300], changed)
            before = estate.databases.restore(before)
    return found


def test_each_held_route_refuses_its_example_and_changes_no_row(estate):
    own = examples.HELD_ON_OVN if estate.cloud.site.ovn else examples.HELD_WITH_AGENTS

    def in_use(response):
        return refusal(response, "RouterInUse")

    assert surprises(estate, estate.admin, examples.HELD + own) == {}
    assert surprises(estate, estate.admin, [examples.ROUTER_DELETE], in_use) == {}


def test_the_bindings_are_held_where_policy_lets_an_admin_change_them(estate, service):
    host = estate.admin.port(estate.id("web"))["binding:host_id"]
    standby = "compute1" if host == "compute2" else "compute2"
    estate.names |= {"host": host, "standby": standby}
    bindings = f"/ports/{estate.id('web')}/bindings"
    ok(service.neutron.post(bindings, json={"binding": {"host": standby}}))

    assert surprises(estate, estate.admin, examples.BINDINGS) == {}


@pytest.mark.heavy
def test_an_address_lock_stops_each_request_that_would_release_its_address(estate):
    databases, admin, found = estate.databases, estate.admin, {}
    kept = estate.addresses(estate.built)
    own = examples.RELEASING_ON_OVN if estate.cloud.site.ovn else examples.RELEASING_WITH_AGENTS

    for steps in examples.RELEASING + own:
        calls = [estate.fill(step) for step in steps]
        for call in calls:
            response, changed = send_and_compare(estate, admin, call)
            if not response.ok:
                break
        if changed or our_refusal(response) != api.ADDRESS_LOCKED:
            found[str(steps)] = (response.status_code, response.text[:300], changed)
            databases.restore(estate.built)

        databases.empty("address_locks")
        answers = [estate.ask_and_send(admin, call).text[:300] for call in calls]
        if estate.addresses(databases.read()) >= kept:
            found[str(steps)] = ("It releases nothing with no lock either", answers)
        databases.restore(estate.built)

    assert found == {}


@pytest.fixture
def other(estate):
    """A server of alice's that isn't locked."""
    server = estate.alice.boot([{"uuid": estate.id("side")}])
    (address,) = estate.alice.port(server.port)["fixed_ips"]
    estate.names |= {"other": server.id, "other_port": server.port}
    estate.names["other_address"] = address["ip_address"]
    yield server
    estate.admin.nova.delete(f"/servers/{server.id}")
    estate.admin.wait_gone(server)


def test_another_server_gets_the_vip_neither_at_its_boot_nor_later(estate, other):
    alice, vip = estate.alice, estate.id("vip")
    before = estate.admin.port(vip)

    attach = estate.send(alice, estate.fill(examples.ATTACH))
    booted = alice.start_boot([{"port": vip}])
    alice.wait(booted, "ERROR")
    alice.delete(booted)

    assert attach.status_code == 409
    # After a failed build, Nova clears the port's device, which is clear already.
    touched = dict.fromkeys(["revision_number", "updated_at"])
    assert estate.admin.port(vip) | touched == before | touched


@pytest.mark.parametrize("name", examples.RELEASING_BY_A_SERVER)
def test_nova_leaves_a_port_with_an_address_lock_its_address(estate, other, name, neutron):
    alice, port = estate.alice, other.port
    alice.create(api.ADDRESS_LOCK, resource_type="port", resource_id=port)
    addresses = alice.port(port)["fixed_ips"]
    log = neutron.log()

    response = estate.send(alice, estate.fill(examples.RELEASING_BY_A_SERVER[name]))

    if name != "removeFixedIp":
        ok(response)
        eventually(lambda: not alice.ports(device_id=other.id))
    elif not our_refusal(response):
        eventually(lambda: log.lines(api.ADDRESS_LOCKED) or not alice.port(port)["fixed_ips"])
    assert alice.port(port)["fixed_ips"] == addresses
