"""The other requests that would cut a locked server off."""

import types

import pytest

from tests.support.user import ok, refusal

pytestmark = pytest.mark.real_backends


@pytest.fixture(scope="module")
def wired(alice, admin):
    """A locked server with a SLAAC address, a trunk, a floating IP and a DNS record."""
    flat = {"provider:network_type": "flat", "provider:physical_network": "physnet1"}
    network = admin.create("network", project_id=alice.project, dns_domain="doors.test.", **flat)
    network = network["id"]
    v4 = alice.create("subnet", network_id=network, cidr="192.168.1.0/24", ip_version=4)["id"]
    modes = {"ipv6_address_mode": "slaac", "ipv6_ra_mode": "slaac"}
    slaac = alice.create("subnet", network_id=network, cidr="fd00:1::/64", ip_version=6, **modes)
    public = admin.network(**{"router:external": True})
    router = alice.create("router", external_gateway_info={"network_id": public})["id"]
    ok(alice.neutron.put(f"/routers/{router}/add_router_interface", json={"subnet_id": v4}))
    server, neighbour = (alice.boot([{"uuid": network}]) for _ in range(2))
    subport = {"port_id": alice.new_port(), "segmentation_type": "vlan", "segmentation_id": 7}
    trunk = alice.create("trunk", port_id=server.port, sub_ports=[subport])["id"]
    floating = alice.create("floatingip", floating_network_id=public, port_id=server.port)
    alice.lock(server, "wired")
    return types.SimpleNamespace(
        server=server,
        neighbour=neighbour,
        network=network,
        public=public,
        router=router,
        slaac=slaac["id"],
        subport=subport,
        trunk=f"/trunks/{trunk}",
        floating=floating,
        floating_path=f"/floatingips/{floating['id']}",
    )


@pytest.fixture
def untouched(wired, admin, cloud):
    """Fails the test if anything about the server's network has changed."""

    def state():
        paths = [f"/ports/{wired.server.port}", f"/ports/{wired.subport['port_id']}"]
        paths += [wired.trunk, wired.floating_path, f"/subnets/{wired.slaac}"]
        record = cloud.site.root / "control" / f"dns-{wired.server.name}.doors.test."
        return [ok(admin.neutron.get(path)) for path in paths], record.read_text()

    before = state()
    yield
    assert state() == before


def neutron_doors(wired, user):
    call, port = user.neutron, f"/ports/{wired.server.port}"
    subport = f"/ports/{wired.subport['port_id']}"
    joining = {"device_id": wired.server.id, "device_owner": "compute:nova"}
    new = {"network_id": wired.network, "project_id": wired.floating["project_id"], **joining}
    spare = user.new_port(project_id=new["project_id"])
    extra = {"sub_ports": [{**wired.subport, "port_id": spare, "segmentation_id": 8}]}

    def put(path, **body):
        return lambda: call.put(path, json=body)

    return {
        "delete the port": lambda: call.delete(port),
        "change its DNS name": put(port, port={"dns_name": "moved"}),
        "create a port on the server": lambda: call.post("/ports", json={"port": new}),
        "the same in bulk": lambda: call.post("/ports", json={"ports": [new, new]}),
        "join a port to the server": put(f"/ports/{spare}", port=joining),
        "name the server under another owner": put(
            f"/ports/{spare}", port={**joining, "device_owner": "mine"}
        ),
        "name it with no owner": put(f"/ports/{spare}", port={"device_id": wired.server.id}),
        "create such a port": lambda: call.post(
            "/ports", json={"port": {**new, "device_owner": ""}}
        ),
        "delete the SLAAC subnet": lambda: call.delete(f"/subnets/{wired.slaac}"),
        "delete the trunk": lambda: call.delete(wired.trunk),
        "disable the trunk": put(wired.trunk, trunk={"admin_state_up": False}),
        "remove a subport": put(f"{wired.trunk}/remove_subports", sub_ports=[wired.subport]),
        "add a subport": put(f"{wired.trunk}/add_subports", **extra),
        "delete a subport": lambda: call.delete(subport),
        "disable a subport": put(subport, port={"admin_state_up": False}),
        "give a subport to a router": put(
            f"/routers/{wired.router}/add_router_interface", port_id=wired.subport["port_id"]
        ),
        "delete the floating IP": lambda: call.delete(wired.floating_path),
        "disassociate it": put(wired.floating_path, floatingip={"port_id": None}),
        "disassociate it by an empty update": put(wired.floating_path, floatingip={}),
        "move it": put(wired.floating_path, floatingip={"port_id": wired.neighbour.port}),
    }


def test_each_door_in_neutron_is_shut_before_any_plugin_acts(wired, anyone, neutron, untouched):
    for door, request in neutron_doors(wired, anyone).items():
        with neutron.journal() as served:
            response = request()

        assert f"locked server {wired.server.id} (reason: wired)" in refusal(response), door
        (refused,) = [each for each in served if each["status"] == 409]
        assert refused["events"] == [], door


def test_the_probe_sees_the_callbacks_and_the_dns_record_of_a_free_port(
    wired, alice, cloud, neutron
):
    """The control for the test above."""
    port = alice.new_port(network_id=wired.network, dns_name="free")
    record = cloud.site.root / "control" / "dns-free.doors.test."
    assert record.exists()

    with neutron.journal() as served:
        ok(alice.delete_port(port))

    assert "port.before_delete" in [event for each in served for event in each["events"]]
    assert not record.exists()


def test_a_subport_inherits_the_lock(wired, alice):
    subport = wired.subport["port_id"]

    assert alice.port(subport)["locked"] is True
    assert [port["locked"] for port in alice.ports(id=subport, locked=True)] == [True]


def test_the_floating_ip_cannot_be_moved_to_another_router(wired, alice, untouched):
    router = alice.create("router", external_gateway_info={"network_id": wired.public})["id"]

    response = alice.neutron.put(wired.floating_path, json={"floatingip": {"router_id": router}})

    # Before Neutron 29 the attribute is read-only.
    assert "read-only attribute router_id" in response.text or refusal(response)


def test_a_locked_port_cannot_be_made_a_trunk(locked, anyone):
    refusal(anyone.neutron.post("/trunks", json={"trunk": {"port_id": locked.port}}))


def test_a_stranger_gets_404_at_every_door(wired, bob, untouched):
    responses = [
        bob.neutron.put(f"{wired.trunk}/remove_subports", json={"sub_ports": [wired.subport]}),
        bob.neutron.post("/trunks", json={"trunk": {"port_id": wired.server.port}}),
        bob.neutron.delete(wired.trunk),
        bob.neutron.delete(wired.floating_path),
        bob.neutron.delete(f"/subnets/{wired.slaac}"),
    ]
    assert [response.status_code for response in responses] == [404] * 5


def test_harmless_changes_to_the_trunk_the_floating_ip_and_the_network_work(alice, lock_port):
    port = alice.new_port(network := alice.routed_network()[0])
    trunk = alice.create("trunk", port_id=port)["id"]
    address = alice.create("floatingip", floating_network_id=alice.public, port_id=port)["id"]
    floating = f"/floatingips/{address}"
    lock_port(port)
    refusal(alice.neutron.delete(floating))

    ok(alice.neutron.put(f"/trunks/{trunk}", json={"trunk": {"name": "t", "admin_state_up": True}}))
    ok(alice.neutron.put(floating, json={"floatingip": {"description": "www"}}))
    ok(alice.neutron.put(floating, json={"floatingip": {"port_id": port}}))
    modes = {"ipv6_address_mode": "slaac", "ipv6_ra_mode": "slaac"}
    alice.create("subnet", network_id=network, cidr="fd00:2::/64", ip_version=6, **modes)

    assert len(alice.port(port)["fixed_ips"]) == 2
    assert ok(alice.neutron.get(floating))["floatingip"]["port_id"] == port


def binding_requests(user, port, host, standby):
    path = f"/ports/{port}/bindings"
    return [
        user.neutron.post(path, json={"binding": {"host": "elsewhere"}}),
        user.neutron.put(f"{path}/{host}", json={"binding": {"profile": {"a": 1}}}),
        user.neutron.put(f"{path}/{standby}/activate"),
        user.neutron.delete(f"{path}/{host}"),
    ]


def test_bindings_are_shut_even_where_policy_lets_users_change_them(
    wired, cloud, alice, admin, service
):
    port = wired.server.port
    host = admin.port(port)["binding:host_id"]
    standby = "compute1" if host == "compute2" else "compute2"
    ok(service.neutron.post(f"/ports/{port}/bindings", json={"binding": {"host": standby}}))
    before = admin.port(port)
    assert not any(response.ok for response in binding_requests(alice, port, host, standby))
    policy = cloud.site.root / "etc" / "open-bindings.yaml"
    rules = ["get_port_binding", "activate"]
    rules += [f"{verb}_port_binding" for verb in ("create", "update", "delete")]
    policy.write_text("".join(f'"{rule}": "@"\n' for rule in rules))

    with cloud.extra_api("lax", "neutron", {"oslo_policy": {"policy_file": policy}}) as url:
        for user in (alice, admin):
            for response in binding_requests(user.through(neutron_url=url), port, host, standby):
                assert "its bindings can't be changed" in refusal(response)

    assert admin.port(port) == before


def test_the_owner_of_a_shared_network_is_refused_and_learns_nothing_of_the_server(alice, bob):
    network = bob.network()
    modes = {"ipv6_address_mode": "slaac", "ipv6_ra_mode": "slaac"}
    slaac = bob.create("subnet", network_id=network, cidr="fd00:3::/64", ip_version=6, **modes)
    share = {"action": "access_as_shared", "object_type": "network", "object_id": network}
    body = {"rbac_policy": {**share, "target_tenant": alice.project}}
    ok(bob.neutron.post("/rbac-policies", json=body))
    server = alice.boot([{"uuid": network}])
    alice.lock(server, "merger talks")

    for response in (bob.delete_port(server.port), bob.neutron.delete(f"/subnets/{slaac['id']}")):
        assert "a locked server" in refusal(response)
        assert server.id not in response.text and "merger" not in response.text


def test_novas_proxies_answer_409(wired, anyone, alice, untouched):
    server, old = wired.server, {"microversion": "2.35"}
    address = {"address": wired.floating["floating_ip_address"]}
    spare = alice.create("floatingip", floating_network_id=wired.public)["floating_ip_address"]
    fixed = {"address": wired.floating["fixed_ip_address"]}

    responses = [
        anyone.act(server, "addSecurityGroup", {"name": "default"}),
        anyone.act(server, "removeSecurityGroup", {"name": "default"}),
        anyone.act(server, "addFixedIp", {"networkId": wired.network}, **old),
        anyone.act(server, "removeFixedIp", fixed, **old),
        anyone.act(server, "addFloatingIp", {"address": spare}, **old),
        anyone.act(server, "removeFloatingIp", address, **old),
        anyone.nova.delete(f"/os-floating-ips/{wired.floating['id']}", **old),
        # The server named here isn't locked; the one that has the address is.
        anyone.act(wired.neighbour, "addFloatingIp", address, **old),
    ]

    assert [response.status_code for response in responses] == [409] * 8
    assert all("openstack server unlock" in response.text for response in responses)


def test_novas_proxies_work_on_an_unlocked_server(wired, alice):
    server, old = wired.neighbour, {"microversion": "2.35"}
    floating = alice.create("floatingip", floating_network_id=wired.public)
    address = {"address": floating["floating_ip_address"]}

    ok(alice.act(server, "removeSecurityGroup", {"name": "default"}))
    ok(alice.act(server, "addFloatingIp", address, **old))
    ok(alice.act(server, "removeFloatingIp", address, **old))
    ok(alice.nova.delete(f"/os-floating-ips/{floating['id']}", **old))

    assert alice.port(server.port)["security_groups"] == []
    assert alice.act(server, "addFloatingIp", address, **old).status_code == 404
