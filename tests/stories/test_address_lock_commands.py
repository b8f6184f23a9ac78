"""openstack address lock."""

import re

import pytest

from nova_port_lock import api
from tests.support.user import ok
from tests.support.waivers import lock_address

LOCK = "openstack address lock"


@pytest.mark.brief
def test_a_floating_ip_is_kept_until_the_command_in_its_refusal_is_run(alice, terminal):
    floating = alice.create("floatingip", floating_network_id=alice.public)
    shell, address = terminal(alice), floating["floating_ip_address"]
    path = f"/floatingips/{floating['id']}"

    lock = shell.json(f"{LOCK} create --floating-ip {address} --reason 'The bank\x1b[31m knows it'")
    said = shell.fails(f"openstack floating ip delete {address}")
    shown = shell.run(f"{LOCK} show {lock['id']}").stdout

    assert (lock["resource_id"], lock["locked_by"]) == (floating["id"], "owner")
    assert r"The bank\x1b[31m knows it" in said and r"The bank\x1b[31m knows it" in shown
    ok(alice.neutron.get(path))
    shell.run(re.search(f"{LOCK} delete .*", said)[0])
    ok(alice.neutron.delete(path))


def test_an_admin_locks_a_tenants_gateway_and_only_an_admin_lists_all_or_deletes_it(
    payroll, lab, alice, bob, admin, terminal
):
    port = bob.new_port(lab.network, name="vip")
    bob.create(api.ADDRESS_LOCK, resource_type="port", resource_id=port)
    lock = terminal(admin).json(f"{LOCK} create --router books")

    rows = terminal(admin).json(f"{LOCK} list --all-projects --long")

    assert {(row["Resource Name"], row["Project Name"], row["Locked By"]) for row in rows} == {
        ("vip", "lab", "owner"),
        ("books", "payroll", "admin"),
    }
    assert [row["Resource"] for row in terminal(admin).json(f"{LOCK} list --port vip")] == [port]
    assert "may not see the address locks" in terminal(alice).fails(f"{LOCK} list --all-projects")
    assert "if an admin made it" in terminal(alice).fails(f"{LOCK} delete {lock['id']}")


def test_a_playbook_locks_several_addresses_and_can_run_twice(alice, admin, terminal):
    old, new = alice.new_port(), alice.new_port()
    kept = lock_address(alice, "port", old, reason="first")
    create = f"{LOCK} create --port {old} --port {new} --reason again"

    assert "already" in terminal(alice).fails(create)
    assert len(ok(alice.neutron.get(api.ADDRESS_LOCK_PATH))[api.ADDRESS_LOCKS]) == 1
    first = terminal(alice).json(f"{create} --or-show")
    lock_address(admin, "port", old)
    admins = terminal(admin).json(f"{create} --or-show")

    assert (first["resource_id"], first["reason"]) == ([old, new], ["first", "again"])
    assert first["id"][0] == kept["id"]
    assert admins["locked_by"] == ["admin", "admin"]
    assert terminal(alice).json(f"{create} --or-show") == first
