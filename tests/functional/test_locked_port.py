"""What a user can and can't do to the port of a locked server."""

import pytest

from nova_port_lock import api
from tests.support.user import new_id, ok, refusal
from tests.support.waivers import data

pytestmark = pytest.mark.real_backends


def test_a_delete_is_refused_with_the_reason_and_the_way_out(locked, anyone):
    before = anyone.port(locked.port)

    answer = anyone.delete_port(locked.port)

    message = refusal(answer)
    assert f"Port {locked.port} belongs to locked server {locked.id}" in message
    assert "(reason: payroll run)" in message
    assert f"openstack server unlock {locked.id}" in message
    assert (
        message.count("openstack ") <= 2
        and message.count(locked.id) + message.count(locked.port) <= 4
    )
    assert data(answer)["ways_out"][0] == {
        "type": "unlock",
        "server": locked.id,
        "detach": locked.port,
    }
    assert anyone.port(locked.port) == before


def test_each_protected_attribute_is_refused_and_the_port_is_unchanged(locked, anyone):
    before = anyone.port(locked.port)
    changes = {
        "admin_state_up": False,
        "device_id": "",
        "device_owner": "",
        "fixed_ips": [],
        "security_groups": [],
        "port_security_enabled": False,
        "allowed_address_pairs": [{"ip_address": "10.0.9.9"}],
        "extra_dhcp_opts": [{"opt_name": "mtu", "opt_value": "900"}],
        "dns_name": "other",
        "binding:vnic_type": "direct",
    }
    if anyone.name == "admin":
        # Policy keeps these from a member, locked or not.
        changes |= {"mac_address": "fa:16:3e:00:00:01", "binding:host_id": "elsewhere"}

    for name, value in changes.items():
        response = anyone.update_port(locked.port, **{name: value, "name": "renamed too"})
        assert f"its {name} can't be changed" in refusal(response)

    assert anyone.port(locked.port) == before


def test_renaming_describing_and_tagging_work(locked, anyone):
    name = new_id()
    ok(anyone.update_port(locked.port, name=name, description="front end"))
    ok(anyone.neutron.put(f"/ports/{locked.port}/tags", json={"tags": [name]}))

    port = anyone.port(locked.port)
    assert (port["name"], port["description"], port["tags"]) == (name, "front end", [name])
    assert port["locked"] is True
    ok(anyone.neutron.delete(f"/ports/{locked.port}/tags"))


def test_resending_unchanged_values_in_any_order_works(alice, admin):
    groups = [alice.create("security_group", name=name)["id"] for name in ("web", "ssh")]
    subnet = {"subnet_id": alice.subnet_of(alice.private)}
    port_id = alice.new_port(
        fixed_ips=[subnet, subnet],
        security_groups=groups,
        allowed_address_pairs=[{"ip_address": "10.0.9.1"}, {"ip_address": "10.0.9.2"}],
        extra_dhcp_opts=[{"opt_name": "mtu", "opt_value": "1400"}],
    )
    alice.lock(alice.boot([{"port": port_id}]))
    before = admin.port(port_id)
    lists = ["fixed_ips", "security_groups", "allowed_address_pairs", "extra_dhcp_opts"]
    scalars = ["admin_state_up", "device_id", "device_owner", "mac_address", "dns_name"]
    scalars += ["port_security_enabled", "binding:host_id", "binding:vnic_type"]
    body = {name: before[name][::-1] for name in lists} | {name: before[name] for name in scalars}

    after = ok(admin.update_port(port_id, name="resent", **body))["port"]

    assert after["name"] == "resent"
    assert {name: after[name] for name in scalars} == {name: before[name] for name in scalars}


def test_after_unlock_the_port_is_as_on_stock(alice, admin):
    server = alice.boot()
    alice.lock(server)
    alice.unlock(server)

    assert alice.port(server.port)["locked"] is False
    assert alice.port_lock(server.id) is None
    ok(alice.update_port(server.port, admin_state_up=False, security_groups=[]))
    assert admin.delete_port(server.port).status_code == 204


def test_the_lock_covers_every_port_and_follows_an_admins_attach_and_detach(alice, admin):
    own, late = alice.new_port(), alice.new_port()
    server = alice.boot([{"uuid": alice.private}, {"uuid": alice.private}, {"port": own}])
    before = [alice.port(port)["revision_number"] for port in server.ports]

    alice.lock(server)

    assert [alice.port(port)["revision_number"] for port in server.ports] == before
    admin.attach(server, port_id=late)
    for port in [*server.ports, late]:
        refusal(alice.delete_port(port))
    admin.detach(server, late)
    assert alice.port(late)["locked"] is False
    assert alice.delete_port(late).status_code == 204


def test_ports_can_be_filtered_by_locked(locked, alice):
    free = alice.new_port()
    both = [locked.port, free]

    assert [port["id"] for port in alice.ports(id=both, locked=True)] == [locked.port]
    assert [port["id"] for port in alice.ports(id=both, locked=False)] == [free]
    assert alice.ports(id=locked.port, fields="locked") == [{"locked": True}]
    assert alice.neutron.get("/ports?locked=perhaps").status_code == 400
    assert alice.neutron.get("/networks?no_such_filter=1").status_code == 400


def test_locked_is_read_only(locked, admin):
    assert admin.update_port(locked.port, locked=False).status_code == 400


def test_a_member_gains_nothing_by_sending_their_own_token_as_a_service_token(locked, anyone):
    headers = {"X-Service-Token": anyone.session.get_token()}

    response = anyone.neutron.delete(f"/ports/{locked.port}", headers=headers)

    assert response.status_code in (401, 409)
    assert anyone.port(locked.port)["locked"] is True


def test_a_service_passes_by_its_token_or_by_its_service_token(locked, alice, service):
    headers = {"X-Service-Token": service.session.get_token()}
    body = {"port": {"admin_state_up": False}}

    ok(alice.neutron.put(f"/ports/{locked.port}", json=body, headers=headers))
    ok(service.update_port(locked.port, admin_state_up=True))


def test_a_stranger_learns_nothing_from_the_error(locked, bob):
    assert bob.delete_port(locked.port).status_code == 404
    assert bob.update_port(locked.port, admin_state_up=False).status_code == 404
    # Their own port is not locked by naming the server, so this can't probe for locks.
    port = bob.create(
        "port", network_id=bob.network(), device_id=locked.id, device_owner="compute:nova"
    )
    assert port["locked"] is False
    ok(bob.update_port(port["id"], device_id="", device_owner=""))


def test_the_operator_can_make_more_attributes_writable(locked, alice, neutron):
    pair = [{"ip_address": "10.0.9.9"}]
    with neutron.options(writable_attributes=" Name , allowed_address_pairs"):
        ok(alice.update_port(locked.port, allowed_address_pairs=pair))
        ok(alice.update_port(locked.port, allowed_address_pairs=[], name="node"))
        refusal(alice.update_port(locked.port, description=new_id()))


def test_a_clean_up_script_removes_every_port_but_the_locked_servers(locked, alice, admin):
    ok(alice.update_port(locked.port, name="ci-keep"))
    for number in range(3):
        alice.new_port(name=f"ci-{number}")

    doomed = [port for port in admin.ports() if port["name"].startswith("ci-")]
    answers = {port["name"]: admin.delete_port(port["id"]).status_code for port in doomed}

    assert answers == {"ci-keep": 409, "ci-0": 204, "ci-1": 204, "ci-2": 204}
    assert [p["id"] for p in alice.ports() if p["name"].startswith("ci-")] == [locked.port]


@pytest.mark.parametrize(
    ("owner", "host", "is_locked"),
    [("compute:x", "", True), ("mine", "", True), ("", "compute1", True), ("", "", False)],
)
def test_the_attribute_the_filter_and_the_guards_agree_on_what_is_locked(
    locked, alice, admin, service, owner, host, is_locked
):
    fields = {"project_id": alice.project, "device_id": locked.id, "device_owner": owner}
    port = service.new_port(network_id=alice.private, **fields, **{"binding:host_id": host})
    twin = admin.neutron.post("/ports", json={"port": {"network_id": alice.private, **fields}})

    assert alice.port(port)["locked"] is is_locked
    assert bool(alice.ports(id=port, locked=True)) is is_locked
    assert alice.update_port(port, admin_state_up=False).status_code == (409 if is_locked else 200)
    refusal(twin)
    ok(service.delete_port(port))


@pytest.mark.parametrize("owner", ["mine", ""])
def test_an_owner_cannot_keep_a_port_out_of_a_later_quarantine(server, alice, admin, owner):
    ok(alice.update_port(server.port, device_owner=owner))

    admin.lock(server)

    try:
        assert alice.port(server.port)["locked"] is True
        refusal(alice.update_port(server.port, security_groups=[]))
        refusal(alice.update_port(server.port, device_id=""))
        refusal(alice.delete_port(server.port))
        refusal(
            alice.neutron.put(f"/networks/{alice.private}", json={"network": {"mtu": 1300}}),
            api.PATH_LOCKED,
        )
    finally:
        admin.unlock(server)
        ok(alice.update_port(server.port, device_owner="compute:nova"))


def test_novas_unbind_frees_a_port_that_keeps_its_device_id(alice, service, lock_port):
    port = alice.new_port()
    server = lock_port(port)
    ok(service.update_port(port, **{"binding:host_id": "compute1"}))

    ok(service.update_port(port, device_owner="", **{"binding:host_id": None}))

    assert alice.ports(id=port, fields=["device_id", "locked"]) == [
        {"device_id": server, "locked": False}
    ]
    refusal(alice.update_port(port, device_owner="mine"))
    ok(alice.update_port(port, admin_state_up=False))
    ok(alice.delete_port(port))
