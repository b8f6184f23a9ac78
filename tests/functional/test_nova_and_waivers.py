"""Nova's own network calls follow waivers and modes, as Neutron's do."""

import pytest

from nova_port_lock import api
from tests.support.pasting import WAIVE, paste
from tests.support.user import ok
from tests.support.waiting import eventually

pytestmark = pytest.mark.any_profile

OLD = {"microversion": "2.35"}


def message(response):
    assert response.status_code == 409, response.text
    return response.json()["conflictingRequest"]["message"]


def waive(user, server, *allow):
    waiver = {"resource_type": "server", "resource_id": server.id, "reason": "test"}
    ok(user.neutron.post(api.WAIVER_PATH, json={api.WAIVER: {**waiver, "allow": list(allow)}}))


@pytest.fixture(scope="module")
def network(alice):
    return alice.routed_network()[0]


@pytest.fixture
def locked(alice, network):
    """New each time, as a waiver would outlast the test."""
    server = alice.boot([{"uuid": network}])
    alice.lock(server, "payroll run")
    return server


@pytest.fixture
def group(alice):
    return alice.create("security_group", name="extra")["id"]


def test_the_refusals_command_lets_that_user_make_that_change_and_no_other(
    locked, alice, admin, group, network, commands
):
    add = ("addSecurityGroup", {"name": group})
    refused = message(alice.act(locked, *add))
    assert f"openstack server unlock {locked.id}" in refused
    assert f"{WAIVE} --server {locked.id} --allow security_groups" in refused

    paste(commands, alice, refused)

    message(admin.act(locked, *add))
    ok(alice.act(locked, *add))
    assert group in alice.port(locked.port)["security_groups"]
    ok(alice.act(locked, "removeSecurityGroup", {"name": group}))
    assert "is locked" in message(alice.act(locked, "addFixedIp", {"networkId": network}, **OLD))
    assert alice.show(locked)["locked"]


def test_addresses_are_added_and_removed_under_a_waiver(locked, alice, admin, network):
    def addresses():
        return [each["ip_address"] for each in alice.port(locked.port)["fixed_ips"]]

    (first,) = addresses()
    floating = alice.create("floatingip", floating_network_id=alice.public)
    address = {"address": floating["floating_ip_address"], "fixed_address": first}
    assert "--allow port_id" in message(alice.act(locked, "addFloatingIp", address, **OLD))

    # Nova's own lock would stop her next.
    said = message(alice.act(locked, "addFixedIp", {"networkId": network}, **OLD))
    assert "openstack server unlock" in said and WAIVE not in said
    assert WAIVE in message(admin.act(locked, "addFixedIp", {"networkId": network}, **OLD))

    waive(alice, locked, "port_id")
    waive(admin, locked, "fixed_ips")

    ok(alice.act(locked, "addFloatingIp", address, **OLD))
    ok(alice.act(locked, "removeFloatingIp", {"address": address["address"]}, **OLD))
    ok(admin.act(locked, "addFixedIp", {"networkId": network}, **OLD))
    eventually(lambda: len(addresses()) == 2)
    ok(admin.act(locked, "removeFixedIp", {"address": first}, **OLD))
    eventually(lambda: first not in addresses())


def test_an_owners_waiver_does_not_pass_an_admins_lock(locked, alice, admin, group):
    waive(alice, locked, "security_groups")
    alice.unlock(locked)
    admin.lock(locked)

    refused = message(alice.act(locked, "addSecurityGroup", {"name": group}))

    assert "ask an admin" in refused.lower() and WAIVE not in refused


def test_a_lock_that_has_not_reached_neutron_still_refuses(locked, alice, admin, group):
    ok(admin.neutron.delete(f"/port-locks/{locked.id}"))

    assert WAIVE in message(alice.act(locked, "addSecurityGroup", {"name": group}))


def test_the_calls_follow_the_rollout(locked, alice, bob, group, neutron):
    def add_and_remove():
        add = alice.act(locked, "addSecurityGroup", {"name": group})
        return add.status_code, alice.act(
            locked, "removeSecurityGroup", {"name": group}
        ).status_code

    for options, status, audited in (
        ({"port_protection": "off"}, 202, 0),
        ({"port_protection": "audit"}, 202, 2),
        ({"enforced_projects": bob.project}, 202, 2),
        ({"enforced_projects": alice.project}, 409, 0),
    ):
        log = neutron.log()
        with neutron.options(**options):
            assert add_and_remove() == (status, status), options
        assert len(log.lines(api.AUDIT_LINE)) == audited, options


def test_a_question_that_fails_stops_the_call_only_where_the_lock_is_enforced(
    locked, alice, bob, neutron
):
    def answers():
        for status in (403, 404, 500):
            group = alice.create("security_group", name="extra")["id"]
            with neutron.fault(api.CHECK_PATH, "error", status=status):
                yield alice.act(locked, "addSecurityGroup", {"name": group}).status_code

    assert list(answers()) == [409, 409, 503]
    for options in (
        {"port_protection": "off"},
        {"port_protection": "audit"},
        {"enforced_projects": bob.project},
    ):
        with neutron.options(**options):
            assert list(answers()) == [202] * 3, options


def history(user, server):
    events = ok(user.neutron.get(api.EVENT_PATH, params={"server": server.id}))[api.EVENTS]
    return [(each["outcome"], each["user_id"], each["count"]) for each in events], events


def test_a_refused_call_and_a_waived_one_are_events_but_one_that_fails_is_not(locked, alice, group):
    add = ("addSecurityGroup", {"name": group})
    message(alice.act(locked, *add))
    waive(alice, locked, "security_groups")
    assert alice.act(locked, "removeSecurityGroup", {"name": group}).status_code == 404
    assert history(alice, locked)[0] == [("refused", alice.id, 1)]

    added = alice.act(locked, *add)

    ok(added)
    summary, (waived, _) = history(alice, locked)
    assert summary == [("waived", alice.id, 1), ("refused", alice.id, 1)]
    assert waived["attributes"] == ["security_groups"] and waived["waiver"]
    assert waived["request_id"] == added.headers["X-OpenStack-Request-ID"]


def test_a_call_whose_event_cannot_be_recorded_succeeds_all_the_same(locked, alice, group, neutron):
    waive(alice, locked, "security_groups")

    with neutron.fault(f'{api.CHECK_PATH} .*"pending": false', "error"):
        ok(alice.act(locked, "addSecurityGroup", {"name": group}))

    assert group in alice.port(locked.port)["security_groups"]
    assert history(alice, locked)[0] == []


def test_an_unlocked_servers_calls_ask_neutron_nothing_of_ours(server, alice, group, neutron):
    with neutron.journal() as served:
        ok(alice.act(server, "addSecurityGroup", {"name": group}))
        ok(alice.act(server, "removeSecurityGroup", {"name": group}))

    assert served and not [each for each in served if "port-lock" in each["path"]]
