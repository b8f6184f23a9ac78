"""What a lock holds beyond the port, with no option set."""

import json

import pytest

from nova_port_lock import api
from tests.support.path import Path, tag, untag
from tests.support.user import new_id, ok, refusal
from tests.support.waivers import advised_waiver

pytestmark = pytest.mark.real_backends


def held(response):
    return refusal(response, api.PATH_LOCKED)


@pytest.fixture(scope="module")
def path(alice, admin, service):
    """That of a real, locked server. Leave it whole."""
    path = Path(alice, admin, service)
    path.server = alice.boot([{"port": path.port}])
    alice.lock(path.server, "on call")
    return path


@pytest.fixture
def untouched(path):
    before = path.state()
    yield
    assert path.state() == before


def test_each_mistake_is_refused_with_both_ways_out_before_any_plugin_acts(
    path, anyone, neutron, untouched
):
    for name, (request, _) in path.mistakes(anyone).items():
        with neutron.journal() as served:
            message = held(request())

        assert f"on the path of locked server {path.server.id} (reason: on call)," in message, name
        assert f"openstack server unlock {path.server.id}" in message
        assert "openstack port lock waiver create" in message, name
        assert [each["events"] for each in served if each["status"] == 409] == [[]], name


def test_the_other_ways_to_the_same_harm_are_refused(path, alice, admin, untouched):
    gateway = {"network_id": alice.public}
    (floating_port,) = admin.ports(device_id=path.forwarder)
    policy = ok(admin.neutron.post("/qos/policies", json={"policy": {"shared": True}}))["policy"]

    def update_router(**fields):
        return admin.neutron.put(f"/routers/{path.router}", json={"router": fields})

    held(path.router_action(alice, "remove_router_interface", port_id=path.interface))
    held(alice.update_port(path.interface, device_owner="", device_id=""))
    held(alice.delete_port(path.interface))
    held(alice.update_port(path.vip, **{"binding:vnic_type": "baremetal"}))
    held(admin.update_port(path.gateway, admin_state_up=False))
    held(admin.update_port(path.gateway, fixed_ips=[]))
    held(admin.update_port(floating_port["id"], device_owner=""))
    held(update_router(external_gateway_info={**gateway, "enable_snat": False}))
    held(update_router(external_gateway_info=None))
    qos = {"qos_policy_id": policy["id"]}
    held(alice.neutron.put(f"/floatingips/{path.vip_floating}", json={"floatingip": qos}))
    held(alice.neutron.put(f"/networks/{path.network}", json={"network": qos}))


@pytest.mark.ovn
def test_the_actions_on_several_gateways_are_refused_unless_they_change_nothing(path, admin):
    def act(verb, gateways):
        body = {"external_gateways": gateways}
        return path.router_action(admin, f"{verb}_external_gateways", router=body)

    current = ok(admin.neutron.get(f"/routers/{path.router}"))["router"]["external_gateways"]
    second = {"network_id": admin.network(**{"router:external": True})}

    held(act("add", [second]))
    held(act("update", [*current, second]))
    held(act("update", []))
    held(act("remove", current))
    assert ok(act("update", current))["router"]["external_gateways"] == current


def test_novas_proxies_are_no_way_around(path, anyone, untouched):
    for doomed in (
        f"/os-security-group-rules/{path.rule}",
        f"/os-floating-ips/{path.vip_floating}",
    ):
        response = anyone.nova.delete(doomed, microversion="2.35")

        assert response.status_code == 409 and "port lock waiver create" in response.text, doomed


def test_a_controller_that_deletes_every_rule_of_the_group_leaves_them_all(path, alice):
    rules = f"/security-group-rules?security_group_id={path.group}"
    before = ok(alice.neutron.get(rules))["security_group_rules"]

    for rule in before:
        held(alice.neutron.delete(f"/security-group-rules/{rule['id']}"))

    assert ok(alice.neutron.get(rules))["security_group_rules"] == before != []


def test_a_purge_of_the_project_takes_nothing_from_the_path(path, alice, untouched):
    """In the order of `neutron purge`, which goes on after each failure."""
    answers = [
        alice.neutron.delete(f"/floatingips/{each}") for each in (path.vip_floating, path.forwarder)
    ]
    answers += [alice.delete_port(each) for each in (path.vip, path.dhcp, path.port)]
    answers.append(path.router_action(alice, "remove_router_interface", port_id=path.interface))
    for rest in (
        f"routers/{path.router}",
        f"networks/{path.network}",
        f"security-groups/{path.group}",
    ):
        answers.append(alice.neutron.delete(f"/{rest}"))

    assert [each.status_code for each in answers] == [409] * 9


def test_a_relayed_request_is_the_users_whatever_service_token_comes_along(
    path, alice, service, untouched
):
    relayed = alice.vouched_for(service, {api.RELAYED_HEADER: "true"})

    for name, (request, _) in path.mistakes(relayed).items():
        assert advised_waiver(request()), name
    refusal(relayed.update_port(path.port, admin_state_up=False))


def test_a_stranger_gets_404_and_learns_nothing(path, bob, untouched):
    answers = {name: request() for name, (request, _) in path.mistakes(bob).items()}
    answers["the path"] = bob.neutron.get(f"/port-locks/{path.server.id}/path")

    assert {name for name, each in answers.items() if each.status_code not in (403, 404)} == set()
    assert ok(bob.neutron.get(f"/port-locks?router_id={path.router}"))["port_locks"] == []


def test_resending_any_held_resource_unchanged_passes(path, admin):
    writable = {
        f"/networks/{path.network}": "admin_state_up mtu qos_policy_id dns_domain router:external",
        f"/subnets/{path.subnet}": "dns_nameservers host_routes enable_dhcp gateway_ip",
        f"/routers/{path.router}": "admin_state_up external_gateway_info routes",
        f"/floatingips/{path.vip_floating}": "port_id fixed_ip_address qos_policy_id",
        f"/floatingips/{path.forwarder}": "port_id qos_policy_id",
        f"{path.forwardings}/{path.forwarding}": "protocol internal_port_id external_port",
    }
    for id_ in (path.vip, path.interface, path.gateway, path.dhcp):
        writable[f"/ports/{id_}"] = "admin_state_up device_id device_owner mac_address"

    for url, names in writable.items():
        ((kind, current),) = ok(admin.neutron.get(url)).items()
        body = {name: current[name] for name in names.split()} | {"description": new_id()}
        ok(admin.neutron.put(url, json={kind: body}))
    ok(admin.update_port(path.vip, fixed_ips=admin.port(path.vip)["fixed_ips"]))
    ok(path.router_action(admin, "add_extraroutes", router={"routes": [path.route]}))
    gateway = {"external_gateway_info": {"network_id": admin.public}}
    ok(admin.neutron.put(f"/routers/{path.router}", json={"router": gateway}))


def test_additions_and_harmless_changes_pass(alice, admin, service, lock_port):
    path = Path(alice, admin, service)
    lock_port(path.port)
    held(alice.delete_port(path.vip))

    alice.create("security_group_rule", security_group_id=path.group, direction="ingress")
    addresses = {"addresses": ["198.51.100.0/24"]}
    ok(alice.neutron.put(f"/address-groups/{path.addresses}/add_addresses", json=addresses))
    path.forward(80)
    extra = alice.create("subnet", network_id=path.network, cidr="172.21.0.0/24", ip_version=4)
    addresses = [*alice.port(path.vip)["fixed_ips"], {"subnet_id": extra["id"]}]
    ok(alice.update_port(path.vip, fixed_ips=addresses))
    pools = [{"start": f"{path.prefix}.2", "end": f"{path.prefix}.200"}]
    ok(alice.neutron.put(f"/subnets/{path.subnet}", json={"subnet": {"allocation_pools": pools}}))
    ok(alice.delete_port(alice.new_port(path.network)))


def test_a_group_that_a_held_rule_names_is_deleted_once_it_is_empty(alice, lock_port):
    group, bastions = (alice.create("security_group", name=new_id())["id"] for _ in range(2))
    named = {"security_group_id": group, "direction": "ingress", "remote_group_id": bastions}
    rule = f"/security-group-rules/{alice.create('security_group_rule', **named)['id']}"
    bastion = alice.new_port(security_groups=[bastions])
    lock_port(alice.new_port(security_groups=[group]))
    held(alice.neutron.delete(rule))

    refusal(alice.neutron.delete(f"/security-groups/{bastions}"), "SecurityGroupInUse")
    ok(alice.delete_port(bastion))
    ok(alice.neutron.delete(f"/security-groups/{bastions}"))

    assert alice.neutron.get(rule).status_code == 404
    refusal(alice.neutron.delete(f"/security-groups/{group}"), "SecurityGroupInUse")


def test_a_first_dns_domain_is_an_addition_and_then_stays(alice, lock_port):
    network = alice.network()
    lock_port(alice.new_port(network))

    def update(**fields):
        return alice.neutron.put(f"/networks/{network}", json={"network": fields})

    assert advised_waiver(update(dns_domain="first.test.", mtu=1300))["allow"] == ["mtu"]
    ok(update(dns_domain="first.test."))
    for domain in ("second.test.", ""):
        assert advised_waiver(update(dns_domain=domain))["allow"] == ["dns_domain"]


def test_a_second_network_on_the_same_router_is_built_and_torn_down(path, alice):
    network = alice.network()
    subnet = alice.subnet_of(network)
    added = ok(path.router_action(alice, "add_router_interface", subnet_id=subnet))
    ok(alice.update_port(added["port_id"], admin_state_up=False))
    ok(alice.neutron.put(f"/networks/{network}", json={"network": {"mtu": 1300}}))

    ok(path.router_action(alice, "remove_router_interface", subnet_id=subnet))
    ok(alice.neutron.delete(f"/networks/{network}"))


def test_the_api_lists_the_path_and_the_locks_that_hold_a_resource(path, alice):
    def listed():
        items = ok(alice.neutron.get(f"/port-locks/{path.server.id}/path"))["path"]
        return {(item.pop("type"), item.pop("id")): item for item in items}

    def locks(**query):
        found = ok(alice.neutron.get("/port-locks", params=query))["port_locks"]
        return [lock["id"] for lock in found]

    expected = {*path.taggable, ("address_group", path.addresses)}
    expected |= {("port", id_) for id_ in (path.interface, path.gateway, path.dhcp)}
    expected |= {("port_forwarding", path.forwarding)}
    assert listed() == dict.fromkeys(expected, {"exempt": False, "state": "held", "waivers": []})

    tag(alice, "router", path.router)
    exempt = {id_ for (_, id_), item in listed().items() if item["exempt"]}
    untag(alice, "router", path.router)

    assert exempt == {path.router, path.interface, path.gateway}
    assert locks(router_id=path.router) == locks(network_id=path.network) == [path.server.id]
    assert locks(security_group_id=path.group, router_id=path.router) == [path.server.id]
    assert locks(security_group_id=path.named) == []
    assert locks(router_id=path.router, id=new_id()) == []


@pytest.mark.parametrize("freed_by", ["off", "audit", "tags", "an unlock", "the service role"])
@pytest.mark.heavy
def test_every_mistake_works_as_on_stock_when_freed(alice, admin, service, neutron, freed_by):
    path, log = Path(alice, admin, service), neutron.log()
    server = path.lock_without_nova()
    mistakes = path.mistakes(alice)
    if freed_by == "tags":
        for kind, id_ in path.taggable:
            tag(alice, kind, id_)
    elif freed_by == "an unlock":
        ok(service.neutron.delete(f"/port-locks/{server}"))
    elif freed_by == "the service role":
        mistakes = path.mistakes(alice.vouched_for(service))

    with neutron.options(path_protection=freed_by if freed_by in ("off", "audit") else "enforce"):
        answers = {name: request() for name, (request, _) in mistakes.items()}
    service.neutron.delete(f"/port-locks/{server}")

    assert {name: each.text for name, each in answers.items() if not each.ok} == {}
    logged = {
        word: [json.loads(line.partition(word)[2])["request_id"] for line in log.lines(word)]
        for word in (api.AUDIT_LINE, api.EXEMPTION_LINE, api.REFUSAL_LINE)
    }
    # By their turn, the mistake before them has taken these off the path.
    spared = ("the same by an empty update", "delete that address", "delete the VIP")
    spared += ("delete its address",)
    requests = [
        each.headers["X-OpenStack-Request-ID"]
        for name, each in answers.items()
        if name not in spared
    ]
    assert logged == {
        api.AUDIT_LINE: requests if freed_by == "audit" else [],
        api.EXEMPTION_LINE: requests if freed_by == "tags" else [],
        api.REFUSAL_LINE: [],
    }
