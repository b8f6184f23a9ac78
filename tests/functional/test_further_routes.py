"""The path beyond the first router, and the less obvious ways to harm it."""

import itertools
import json
import types
from urllib import parse

import pytest

from nova_port_lock import api
from tests.support.path import tag
from tests.support.user import new_id, ok, refusal
from tests.support.waivers import advised_waiver, data, end, records, waive

# routing.DEPTH, as the manual states it.
DEPTH = 4
_numbers = itertools.count(1)


def held(response):
    return refusal(response, api.PATH_LOCKED)


def update(user, kind, id_, **fields):
    return user.neutron.put(f"/{kind}s/{id_}", json={kind: fields})


def act(user, router, action, /, **body):
    return user.neutron.put(f"/routers/{router}/{action}", json=body)


def lead_on(user, router, owner=None):
    """Give the router a default route to a new one, over a new transit network."""
    owner, prefix = owner or {}, f"172.30.{next(_numbers)}"
    network = user.create("network", **owner)["id"]
    subnet = user.create("subnet", network_id=network, cidr=f"{prefix}.0/24", ip_version=4, **owner)
    far_router = user.create("router", **owner)["id"]
    far = ok(act(user, far_router, "add_router_interface", subnet_id=subnet["id"]))["port_id"]
    near = user.new_port(network, fixed_ips=[{"ip_address": f"{prefix}.9"}])
    ok(act(user, router, "add_router_interface", port_id=near))
    route = {"destination": "0.0.0.0/0", "nexthop": f"{prefix}.1"}
    ok(update(user, "router", router, routes=[route]))
    return types.SimpleNamespace(
        router=far_router, network=network, subnet=subnet["id"], near=near, far=far, prefix=prefix
    )


def behind_a_router(alice):
    network, router = alice.network(), alice.create("router")["id"]
    ok(act(alice, router, "add_router_interface", subnet_id=alice.subnet_of(network)))
    return alice.new_port(network), router


def locks(user, **query):
    return [each["id"] for each in ok(user.neutron.get(api.PATH, params=query))[api.COLLECTION]]


@pytest.mark.heavy
def test_an_edge_router_and_the_transit_network_are_held(alice, admin, lock_port):
    port, inner = behind_a_router(alice)
    edge = lead_on(alice, inner)
    back = [{"destination": "10.0.0.0/8", "nexthop": f"{edge.prefix}.9"}]
    gateway = {"network_id": alice.public}
    ok(update(alice, "router", edge.router, routes=back, external_gateway_info=gateway))
    (gateway_port,) = admin.ports(device_id=edge.router, network_id=alice.public)
    server = lock_port(port)
    mistakes = [
        lambda: update(alice, "network", edge.network, admin_state_up=False),
        lambda: update(alice, "subnet", edge.subnet, enable_dhcp=False),
        lambda: alice.update_port(edge.near, admin_state_up=False),
        lambda: alice.update_port(edge.far, admin_state_up=False),
        lambda: update(alice, "router", edge.router, routes=[]),
        lambda: update(alice, "router", edge.router, external_gateway_info=None),
        lambda: act(alice, edge.router, "remove_router_interface", port_id=edge.far),
    ]

    for mistake in mistakes:
        assert data(mistake())["server"] == server
    held(admin.update_port(gateway_port["id"], admin_state_up=False))
    for router in (inner, edge.router):
        held(act(alice, router, "remove_router_interface", subnet_id=edge.subnet))
        assert alice.neutron.delete(f"/routers/{router}").status_code == 409

    path = {each["id"] for each in ok(alice.neutron.get(f"{api.PATH}/{server}/path"))["path"]}
    assert path >= {edge.router, edge.network, edge.subnet, edge.near, edge.far, gateway_port["id"]}
    assert locks(alice, router_id=edge.router) == locks(alice, network_id=edge.network) == [server]
    assert server in locks(alice, depends_on=alice.public)
    for mistake in mistakes:
        waiver = waive(alice, **advised_waiver(mistake()))
        ok(mistake())
        ok(end(alice, waiver))


@pytest.mark.long
def test_the_path_ends_at_the_stated_depth(alice, lock_port):
    port, router = behind_a_router(alice)
    steps = []
    for _ in range(DEPTH + 1):
        steps.append(lead_on(alice, steps[-1].router if steps else router))
    server = lock_port(port)
    *within, beyond = steps

    path = {each["id"] for each in ok(alice.neutron.get(f"{api.PATH}/{server}/path"))["path"]}

    assert path >= {step.router for step in within} and beyond.router not in path
    held(update(alice, "router", within[-1].router, admin_state_up=False))
    held(update(alice, "network", within[-1].network, mtu=1300))
    ok(update(alice, "router", beyond.router, admin_state_up=False))
    ok(update(alice, "network", beyond.network, mtu=1300))


def test_a_further_router_has_its_own_tag_and_no_route_means_no_hold(alice, lock_port):
    port, inner = behind_a_router(alice)
    edge = lead_on(alice, inner)
    lock_port(port)
    tag(alice, "router", inner)

    held(update(alice, "router", edge.router, admin_state_up=False))
    # To a server, as it might be.
    route = {"destination": "0.0.0.0/0", "nexthop": f"{edge.prefix}.77"}
    ok(update(alice, "router", inner, routes=[route]))
    ok(update(alice, "router", edge.router, admin_state_up=False))
    ok(update(alice, "network", edge.network, mtu=1300))


def test_another_projects_edge_router_is_depended_on_but_not_held(alice, bob, admin, lock_port):
    port, inner = behind_a_router(alice)
    edge = lead_on(admin, inner, {"project_id": bob.project})
    server = lock_port(port)

    ok(update(bob, "router", edge.router, admin_state_up=False))
    ok(update(bob, "network", edge.network, mtu=1300))

    assert locks(admin, router_id=edge.router) == locks(bob, depends_on=edge.router) == []
    assert locks(admin, depends_on=edge.router) == locks(admin, depends_on=edge.subnet) == [server]


def test_deleting_a_held_router_gets_neutrons_own_answer_and_keeps_the_gateway(alice, lock_port):
    network, router = alice.routed_network()
    lock_port(alice.new_port(network))

    refusal(alice.neutron.delete(f"/routers/{router}"), "RouterInUse")

    assert ok(alice.neutron.get(f"/routers/{router}"))["router"]["external_gateway_info"]


def test_a_held_vip_is_given_to_no_router_trunk_or_other_server(alice, bob, service, lock_port):
    network = alice.network()
    vip = alice.new_port(network)
    pairs = [{"ip_address": alice.port(vip)["fixed_ips"][0]["ip_address"]}]
    server = lock_port(alice.new_port(network, allowed_address_pairs=pairs))
    router, trunk = alice.create("router")["id"], alice.create("trunk", port_id=alice.new_port())
    vlans = [
        {"port_id": port, "segmentation_type": "vlan", "segmentation_id": number}
        for number, port in enumerate([alice.new_port(), vip], 1)
    ]
    new_trunk = {"trunk": {"port_id": alice.new_port(), "sub_ports": vlans}}

    def attach(to, **headers):
        body = {"port": {"device_id": to, "device_owner": "compute:nova"}}
        headers = {api.SERVER_HEADER: to, **headers}
        return service.neutron.put(f"/ports/{vip}", json=body, headers=headers)

    answer = act(alice, router, "add_router_interface", port_id=vip)
    assert f"Port {vip} is on the path of" in held(answer)
    held(alice.neutron.post("/trunks", json=new_trunk))
    held(alice.neutron.put(f"/trunks/{trunk['id']}/add_subports", json={"sub_ports": vlans[1:]}))
    held(attach(new_id()))
    assert (
        act(bob, bob.create("router")["id"], "add_router_interface", port_id=vip).status_code == 404
    )

    waive(alice, **advised_waiver(answer))
    held(attach(new_id(), **{api.USER_HEADER: bob.id}))
    ok(attach(new_id(), **{api.USER_HEADER: alice.id}))
    ok(service.update_port(vip, device_id="", device_owner=""))
    ok(attach(server))


def test_a_service_that_names_a_server_is_kept_off_other_servers_ports(alice, service, lock_port):
    port = alice.new_port()
    server = lock_port(port)

    def as_nova(method, path, acts_for, user=service, **body):
        headers = {api.SERVER_HEADER: acts_for}
        return user.neutron.request(
            f"/ports/{port}{path}", method, json=body or None, headers=headers
        )

    disable = {"port": {"admin_state_up": False}}
    refusal(as_nova("PUT", "", new_id(), **disable))
    refusal(as_nova("DELETE", "", new_id()))
    refusal(as_nova("POST", "/bindings", new_id(), binding={"host": "compute1"}))
    refusal(as_nova("PUT", "", server, user=alice, **disable))
    ok(as_nova("PUT", "", server.upper(), **disable))
    ok(as_nova("DELETE", "", server))


def test_an_interface_keeps_its_host(alice, admin, lock_port):
    network, router = alice.routed_network()
    (interface,) = admin.ports(device_id=router, network_id=network)
    lock_port(alice.new_port(network))

    held(admin.update_port(interface["id"], **{"binding:host_id": "elsewhere"}))
    ok(admin.update_port(interface["id"], **{"binding:host_id": interface["binding:host_id"]}))


def test_naming_only_the_subnet_changes_no_address_and_passes(alice, admin, lock_port):
    network, router = alice.routed_network()
    subnet = alice.subnet_of(network)
    modes = {"ipv6_address_mode": "slaac", "ipv6_ra_mode": "slaac"}
    slaac = alice.create("subnet", network_id=network, cidr="fd00:6::/64", ip_version=6, **modes)
    port = alice.new_port(network)
    lock_port(port)

    def addresses():
        ports = [alice.port(port), *admin.ports(device_id=router)]
        return sorted(ip["ip_address"] for each in ports for ip in each["fixed_ips"])

    before = addresses()
    outside = [{"subnet_id": admin.subnet_of(alice.public)}]
    gateway = {"network_id": alice.public, "external_fixed_ips": outside}

    ok(alice.update_port(port, fixed_ips=[{"subnet_id": subnet}, {"subnet_id": slaac["id"]}]))
    ok(alice.update_port(port, fixed_ips=[{"subnet_id": subnet}]))
    ok(update(admin, "router", router, external_gateway_info=gateway))

    assert addresses() == before
    refusal(alice.update_port(port, fixed_ips=[{"subnet_id": subnet}] * 2))
    refusal(alice.update_port(port, fixed_ips=[{"subnet_id": slaac["id"]}]))


@pytest.mark.any_profile
def test_other_plugins_are_refused_at_their_door_or_not_at_all(alice, admin, cloud, lock_port):
    policy = cloud.site.root / "etc" / "tunnels.yaml"
    policy.write_text(json.dumps({"create_tunnel": "role:member"}))
    plugins = "router,qos,trunk,conntrack_helper,sandbox.inside.vpn.Plugin,port_lock"
    options = {
        "DEFAULT": {"service_plugins": plugins},
        "oslo_policy": {"policy_file": policy},
    }
    network, router = alice.routed_network()
    address = alice.port(port := alice.new_port(network))["fixed_ips"][0]["ip_address"]
    lock_port(port)
    with cloud.extra_api("plugins", "neutron", options) as url:
        alice = alice.through(neutron_url=url)
        helpers = f"/routers/{router}/conntrack_helpers"
        ftp = {"conntrack_helper": {"protocol": "tcp", "port": 21, "helper": "ftp"}}
        helper = f"{helpers}/{ok(alice.neutron.post(helpers, json=ftp))['conntrack_helper']['id']}"

        ok(alice.neutron.put(helper, json=ftp))
        waive(
            alice,
            **advised_waiver(alice.neutron.put(helper, json={"conntrack_helper": {"port": 2}})),
        )
        ok(alice.neutron.put(helper, json={"conntrack_helper": {"port": 2}}))
        held(alice.neutron.delete(helper))

        route = {"destination": "192.0.2.0/24", "nexthop": address}
        held(act(alice, router, "add_extraroutes", router={"routes": [route]}))
        alice.create("tunnel", router_id=router, route=route)
        assert ok(alice.neutron.get(f"/routers/{router}"))["router"]["routes"] == [route]


@pytest.mark.real_backends
def test_the_user_that_a_service_names_may_have_any_id(alice, service, lock_port, neutron):
    """As an LDAP user has. A header carries only Latin-1, so it is percent-encoded."""
    port, user, log = (
        alice.new_port(),
        "\N{LATIN CAPITAL LETTER L WITH STROKE}ucja 100%",
        neutron.log(),
    )
    lock_port(port)

    def disable(header):
        nova = service.sending({api.SERVER_HEADER: new_id(), api.USER_HEADER: header})
        return nova.update_port(port, admin_state_up=False)

    assert waive(alice, "port", port, user_id=user)["user_id"] == user
    for other in (
        parse.quote("Lucja 100%"),
        parse.quote(parse.quote(user)),
        "%FF%",
        "%F0%9F%94%92",
    ):
        refusal(disable(other))
    ok(disable(parse.quote(user)))
    assert [line["user"] for line in records(log, api.WAIVED_LINE)] == [user]
