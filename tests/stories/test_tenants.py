"""A tenant's work goes on while the server stays locked."""

import pytest

from nova_port_lock import api
from tests.support.user import ok, refusal


def rotate_a_rule(estate, owner):
    rule = {"security_group_id": estate.group, "direction": "ingress", "protocol": "tcp"}
    old = owner.create("security_group_rule", remote_ip_prefix="192.0.2.0/24", **rule)["id"]
    owner.create("security_group_rule", remote_ip_prefix="198.51.100.0/24", **rule)
    return (
        f"openstack security group rule delete {old}",
        lambda: owner.neutron.get(f"/security-group-rules/{old}").status_code == 404,
    )


def change_name_servers(estate, owner):
    return (
        f"openstack subnet set --dns-nameserver 192.0.2.53 {estate.subnet}",
        lambda: estate.read("subnet")["dns_nameservers"] == ["192.0.2.53"],
    )


def add_a_route(estate, owner):
    route = {"destination": "192.0.2.0/24", "nexthop": estate.address}
    option = "--route destination={destination},gateway={nexthop}".format(**route)
    return (
        f"openstack router add route {option} {estate.name}",
        lambda: route in estate.read("router")["routes"],
    )


def move_a_floating_ip(estate, owner):
    floating = owner.create("floatingip", floating_network_id=owner.public, port_id=estate.port)
    standby, path = owner.new_port(estate.network), f"/floatingips/{floating['id']}"
    return (
        f"openstack floating ip set --port {standby} {floating['floating_ip_address']}",
        lambda: ok(owner.neutron.get(path))["floatingip"]["port_id"] == standby,
    )


def add_a_security_group(estate, owner):
    group = owner.create("security_group", name="monitoring")["id"]
    return (
        f"openstack server add security group {estate.name} monitoring",
        lambda: group in estate.read("port")["security_groups"],
    )


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(rotate_a_rule, marks=pytest.mark.brief),
        change_name_servers,
        add_a_route,
        move_a_floating_ip,
        pytest.param(add_a_security_group, marks=pytest.mark.brief),
    ],
)
def test_a_change_takes_one_pasted_command_and_a_colleague_is_still_refused(
    change, payroll, alice, carol, terminal
):
    command, is_made = change(payroll, alice)
    payroll.lock()
    lock = alice.port_lock(payroll.server.id)

    terminal(alice).paste(terminal(alice).refused(command))
    terminal(carol).refused(command)
    assert not is_made()
    terminal(alice).run(command)

    assert is_made()
    # Nothing to undo: the lock never moved, and the waiver is narrow and ends by itself.
    assert alice.port_lock(payroll.server.id) == lock
    (waiver,) = ok(alice.neutron.get(api.WAIVER_PATH))[api.WAIVERS]
    assert waiver["expires_at"] and len(waiver["allow"]) == 1
    refusal(alice.update_port(payroll.port, admin_state_up=False))


def test_a_controller_keeps_its_routes_and_resets_tags_but_cannot_clear_the_gateway(
    payroll, alice, carol, terminal
):
    controller = terminal(carol)
    payroll.lock()
    waiver = terminal(alice).json(
        f"openstack port lock waiver create --router books --allow routes --user {carol.id} "
        "--standing --reason 'Kubernetes pod routes'"
    )
    assert (waiver["user_id"], waiver["expires_at"]) == (carol.id, None)

    for pods in ("10.244.1.0/24", "10.244.2.0/24"):
        controller.run(
            f"openstack router set --no-route --route destination={pods},gateway={payroll.address} "
            "--no-tag --tag cluster-a books"
        )
        router = payroll.read("router")
        assert router["routes"] == [{"destination": pods, "nexthop": payroll.address}]
        assert router["tags"] == ["cluster-a"]

    controller.refused("openstack router unset --external-gateway books")
    both = payroll.update(carol, "router", routes=[], external_gateway_info={})
    refusal(both, api.PATH_LOCKED)
    refusal(payroll.update(alice, "router", routes=[]), api.PATH_LOCKED)
    assert payroll.read("router") == router
