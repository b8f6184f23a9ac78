"""Real Octavia in front of a locked server, with every mode enforced."""

from nova_port_lock import api
from tests.octavia.balancer import Balancer
from tests.support.user import ok, refusal
from tests.support.waiting import eventually
from tests.support.waivers import lock_address, records


def test_a_load_balancer_of_locked_members_is_changed_failed_over_and_deleted(
    balancers, estate, alice, refusals, gone_after
):
    balancer = balancers["beside its members"]
    _, (far, member) = estate.members.items()
    members, first = alice.ports(network_id=far), balancer.amphora

    with gone_after(balancer):
        (old,) = balancer.get(f"{balancer.members}?address={member['address']}")["members"]
        assert balancer.change("DELETE", f"{balancer.members}/{old['id']}") == "ACTIVE"
        eventually(lambda: far not in balancer.networks)
        assert balancer.change("POST", balancer.members, member=member) == "ACTIVE"
        narrower = {"allowed_cidrs": ["192.0.2.0/24"]}
        assert balancer.change("PUT", balancer.listener, listener=narrower) == "ACTIVE"

        assert balancer.fail_over() == "ACTIVE"
        assert balancer.amphora.id != first.id and set(estate.members) < balancer.networks
        assert balancer.delete() == "DELETED"

    assert refusals() == set()
    (locked,) = (port for port in members if port["locked"])
    assert alice.port(locked["id"]) == locked
    refusal(alice.update_port(locked["id"], admin_state_up=False))


def test_the_way_to_a_locked_member_is_open_and_a_locked_floating_ip_outlives_it(
    balancers, estate, alice, refusals, gone_after
):
    balancer = balancers["behind a router"]
    address = alice.create("floatingip", floating_network_id=alice.public)
    path = f"/floatingips/{address['id']}"
    lock_address(alice, "floatingip", address["id"])
    interface = {"subnet_id": alice.subnet_of(estate.front)}
    for verb in ("remove", "add"):
        ok(alice.neutron.put(f"/routers/{estate.router}/{verb}_router_interface", json=interface))

    with gone_after(balancer):
        for port in (balancer.vip_port, None, balancer.vip_port):
            ok(alice.neutron.put(path, json={"floatingip": {"port_id": port}}))
        (member,) = balancer.get(balancer.members)["members"]
        disabled = {"admin_state_up": False}
        assert (
            balancer.change("PUT", f"{balancer.members}/{member['id']}", member=disabled)
            == "ACTIVE"
        )
        assert balancer.change("DELETE", balancer.listener) == "ACTIVE"
        assert balancer.delete() == "DELETED"

    assert refusals() == set()
    kept = ok(alice.neutron.get(path))["floatingip"]
    assert (kept["floating_ip_address"], kept["port_id"]) == (address["floating_ip_address"], None)


def test_a_locked_vip_port_stops_the_delete_until_its_owner_takes_it_and_then_serves_another(
    balancers, alice, admin, neutron, refusals, gone_after
):
    balancer = balancers["bare"]
    port, address = balancer.vip_port, balancer.body["vip_address"]
    lock_address(alice, "port", port)

    with gone_after(balancer, kept=[port]):
        assert balancer.delete() == "ERROR"
        assert refusals() == {api.ADDRESS_LOCKED}
        # openstack port set --device-owner= --extra-property name=device_id,value=
        ok(alice.update_port(port, device_id="", device_owner=""))
        assert balancer.delete() == "DELETED"

    # Now it is the user's own port, and still locked.
    log = neutron.log()
    successor = Balancer(alice, admin, vip_port_id=port)
    assert (successor.settle(), successor.body["vip_address"]) == ("ACTIVE", address)
    with gone_after(successor, kept=[port]):
        assert successor.delete() == "DELETED"
    assert records(log, api.REFUSAL_LINE) == []
    refusal(alice.delete_port(port), api.ADDRESS_LOCKED)


def test_a_locked_amphora_holds_against_an_octavia_that_is_only_an_admin(
    balancers, roles, estate, admin, refusals, gone_after
):
    balancer = balancers["to be locked"]
    amphora, forgotten = balancer.amphora, []
    admin.lock(amphora, "evidence")

    if "service" not in roles:
        assert balancer.delete() == "ERROR"
        assert refusals() == {api.PORT_LOCKED}
        assert sorted(balancer.amphora.ports) == sorted(amphora.ports)
        admin.unlock(amphora)
        # Octavia drops its record of a member's port even if it fails to delete the port.
        (port,) = admin.ports(device_id=amphora.id, network_id=list(estate.members))
        forgotten = [port["id"]]
    with gone_after(balancer, kept=forgotten):
        assert balancer.delete() == "DELETED"

    assert bool(refusals()) == bool(forgotten)
    admin.assert_nothing_left(amphora)
