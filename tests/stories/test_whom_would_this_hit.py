"""openstack port lock list, before work on a network that several projects use."""

import json

import pytest

from nova_port_lock import api
from tests.support.user import new_id, ok

LIST = "openstack port lock list"


@pytest.fixture
def provider(payroll, lab, admin):
    """An admin's network, with a locked server of each of two projects on it."""
    network = admin.network(name=f"provider-{new_id()}", shared=True)
    ports = {each: each.owner.attach(each.server, net_id=network) for each in (payroll, lab)}
    for estate in ports:
        estate.lock()
    yield network
    for estate, port in ports.items():
        admin.detach(estate.server, port)


def test_an_empty_list_of_holders_is_no_all_clear(provider, payroll, lab, alice, admin, terminal):
    holders = terminal(admin).run(f"{LIST} --network {provider} -f value")
    assert holders.stdout == "" and "not held, by 2 locked servers" in holders.stderr

    advice = holders.stderr[holders.stderr.index(LIST) :].strip()
    whole = terminal(admin).run(f"{advice} --all-projects --long -f json")
    rows = json.loads(whole.stdout)
    assert whole.stderr == ""
    assert {(row["Server"], row["Server Name"], row["Project Name"]) for row in rows} == {
        (payroll.server.id, "books", "payroll"),
        (lab.server.id, "bench", "lab"),
    }

    part = terminal(alice).run(f"{advice} --long -f json")
    assert [row["Server Name"] for row in json.loads(part.stdout)] == ["books"]
    assert "may not see the port locks of all projects" in part.stderr


@pytest.mark.brief
def test_a_network_team_learns_how_many_use_its_router_and_nothing_else(
    payroll, alice, bob, terminal
):
    network, router = bob.routed_network()
    sharing = {"object_type": "network", "object_id": network, "action": "access_as_shared"}
    policy = {"rbac_policy": {**sharing, "target_tenant": alice.project}}
    ok(bob.neutron.post("/rbac-policies", json=policy))
    alice.attach(payroll.server, net_id=network)
    ask = f"{LIST} --depends-on {router} --long -f json"
    before = terminal(bob).run(ask)
    payroll.lock("the secret merger")

    team = terminal(bob).run(ask)

    assert (json.loads(before.stdout), before.stderr) == ([], "")
    assert json.loads(team.stdout) == []
    assert team.stderr == f"Not listed: {router} is used by 1 locked server of other projects.\n"
    # Its guest finds her own server, and gets no count.
    guest = terminal(alice).run(ask)
    assert [row["Server"] for row in json.loads(guest.stdout)] == [payroll.server.id]
    assert "Not listed" not in guest.stderr and "may not see" in guest.stderr


def test_a_list_warns_only_if_it_leaves_something_out(payroll, alice, bob, terminal):
    payroll.lock()

    own = terminal(alice).run(f"{LIST} --router books --project payroll -f value -c Server")
    foreign = terminal(bob).run(f"{LIST} --project {alice.project} -f value")

    assert (own.stdout.split(), own.stderr) == ([payroll.server.id], "")
    assert foreign.stdout == "" and "may not see the port locks" in foreign.stderr


def test_a_mistyped_id_is_no_all_clear(payroll, alice, terminal):
    mistyped, unused = new_id(), alice.create("address_group", name="unused")["id"]
    payroll.lock()

    said = terminal(alice).fails(f"{LIST} --depends-on {payroll.router} --depends-on {mistyped}")
    clear = terminal(alice).run(f"{LIST} --depends-on {unused} -f value")
    no_server = terminal(alice).run(f"{LIST} --server {mistyped} -f value")

    assert f"nothing with the ID {mistyped}" in said
    assert (clear.stdout, clear.stderr) == ("", "")
    assert no_server.stdout == "" and "No server that you can see" in no_server.stderr


def test_many_names_come_from_lists_and_what_is_gone_has_none(payroll, admin, service, terminal):
    payroll.lock()
    stale = [{"device_id": new_id(), "project_id": new_id()} for _ in range(12)]
    ok(service.neutron.post(api.PATH, json={api.COLLECTION: stale}))

    rows = terminal(admin).json(f"{LIST} --long")

    for lock in stale:
        ok(service.neutron.delete(f"{api.PATH}/{lock['device_id']}"))
    assert {row["Server"]: (row["Server Name"], row["Project Name"]) for row in rows} == {
        payroll.server.id: ("books", "payroll"),
        **{lock["device_id"]: (None, None) for lock in stale},
    }
