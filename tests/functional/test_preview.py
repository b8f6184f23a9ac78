"""/v2.0/port-locks/preview. The census compares it with the real answer of every route."""

import json

import pytest

from nova_port_lock import api
from tests.packets.support.calls import Call, action, create, delete, update
from tests.support.neutron import Log
from tests.support.path import Path, tag
from tests.support.preview import disagreement, preview, send, try_preview, verdicts
from tests.support.user import User, new_id, ok
from tests.support.waivers import lock_address, waive

pytestmark = [pytest.mark.real_backends, pytest.mark.usefixtures("no_waivers_left")]


def set_mtu(network, mtu=1300):
    return update(f"/networks/{network}", mtu=mtu)


def named(waivers):
    return {(each["resource_type"], each["resource_id"]): each["allow"] for each in waivers}


def create_all(user, waivers):
    body = {api.WAIVERS: [{**each, "reason": "previewed"} for each in waivers]}
    ok(user.neutron.post(api.WAIVER_PATH, json=body))


@pytest.fixture
def held(alice, lock_port):
    """A network, and the port of its one locked server."""
    network = alice.network()
    lock_port(port := alice.new_port(network), locked_by="owner", reason="previewed")
    return network, port


def test_the_fewest_and_narrowest_waivers_let_the_caller_through_and_no_one_else(
    alice, carol, admin, service, lock_port
):
    path = Path(alice, admin, service)
    lock_port(path.port)
    subnet, router = f"/subnets/{path.subnet}", f"/routers/{path.router}"
    route = {"destination": "192.0.2.0/24", "nexthop": f"{path.prefix}.9"}
    calls = [
        update(subnet, dns_nameservers=["192.0.2.1"]),
        update(subnet, host_routes=[route], name="a harmless change beside it", enable_dhcp=True),
        action(f"{router}/add_extraroutes", router={"routes": [route]}),
        action(f"{router}/remove_extraroutes", router={"routes": [path.route]}),
        delete(f"/security-group-rules/{path.rule}"),
        update(f"/ports/{path.port}", security_groups=[path.group, path.named]),
        update(f"/networks/{path.network}", name="free"),
        create("/security-group-rules", security_group_id=path.group, direction="ingress"),
    ]

    answer = preview(alice, *calls)

    assert [each["verdict"] for each in answer["results"]] == ["refused"] * 6 + ["passes"] * 2
    assert len(answer["waivers"]) == 4 and named(answer["waivers"]) == {
        ("subnet", path.subnet): ["dns_nameservers", "host_routes"],
        ("router", path.router): ["routes"],
        ("security_group", path.group): ["delete"],
        ("port", path.port): ["security_groups"],
    }
    create_all(alice, answer["waivers"])
    assert preview(alice, *calls)["waivers"] == []
    assert verdicts(carol, *calls[:6]) == ["refused"] * 6
    assert verdicts(alice, delete(f"/ports/{path.port}")) == ["refused"]
    for call in calls:
        ok(send(alice, call))


def test_no_waiver_is_listed_for_what_none_of_the_callers_would_pass(
    alice, admin, cloud, lock_port, held
):
    quarantined, kept = alice.network(), alice.new_port()
    lock_port(alice.new_port(quarantined), locked_by="admin")
    lock_address(alice, "port", kept)
    calls = [set_mtu(held[0]), set_mtu(quarantined), delete(f"/ports/{kept}")]

    def waivable(user):
        answer = preview(user, *calls)
        ways = [
            each["refusal"]["ways_out"] if each["refusal"] else [] for each in answer["results"]
        ]
        offered = ["waiver" in [way["type"] for way in each] for each in ways]
        return offered, {id_ for _, id_ in named(answer["waivers"])}

    assert waivable(alice) == ([True, False, False], {held[0]})
    assert waivable(admin) == ([True, True, False], {held[0], quarantined})
    assert waivable(User(cloud, "rita")) == ([False] * 3, set())


def test_a_wider_waiver_that_one_request_needs_is_not_repeated_by_narrower_ones(alice, lock_port):
    addresses = [f"192.0.2.{number}/32" for number in (1, 2)]
    shared, single = (alice.create("address_group", addresses=addresses)["id"] for _ in range(2))
    for named_by_it in ([shared], [shared, single]):
        group = alice.create("security_group", name="names them")["id"]
        for each in named_by_it:
            rule = {"direction": "ingress", "remote_address_group_id": each}
            alice.create("security_group_rule", security_group_id=group, **rule)
        lock_port(alice.new_port(security_groups=[group]))
    calls = [
        action(f"/address-groups/{each}/remove_addresses", addresses=addresses[:1])
        for each in (single, shared)
    ]

    assert named(preview(alice, calls[0])["waivers"]) == {("security_group", group): ["addresses"]}
    waivers = preview(alice, *calls)["waivers"]

    assert named(waivers) == {("project", alice.project): ["addresses"]}
    create_all(alice, waivers)
    for call in calls:
        ok(send(alice, call))


def test_each_request_is_judged_against_the_present_state(alice, held):
    port = f"/ports/{held[1]}"
    there_and_back = [update(port, admin_state_up=up) for up in (False, True)]
    tagging = Call("PUT", f"/networks/{held[0]}/tags/{api.EXEMPT_TAG}")

    assert verdicts(alice, *there_and_back) == ["refused", "passes"]
    assert verdicts(alice, tagging, set_mtu(held[0])) == ["passes", "refused"]


def test_it_writes_logs_and_publishes_nothing_however_a_request_would_end(
    alice, lock_port, neutron, held
):
    tagged, waived = alice.network(), alice.network()
    for network in (tagged, waived):
        lock_port(alice.new_port(network))
    tag(alice, "network", tagged)
    waive(alice, "network", waived)
    calls = [*map(set_mtu, (held[0], tagged, waived)), delete(f"/ports/{alice.new_port()}")]
    calls += [create("/ports", network_id=tagged, tags=[api.EXEMPT_TAG])]
    calls += [update(f"/ports/{held[1]}", admin_state_up=False)]

    with neutron.options(port_protection="audit"), neutron.journal() as served:
        log = neutron.log()
        assert verdicts(alice, *calls) == ["refused"] + ["passes"] * 5
        assert log.lines("port_lock_") == log.lines(" nova_port_lock") == []

    (request,) = [each for each in served if each["path"].endswith(api.PREVIEW_PATH)]
    assert request["events"] == []
    assert {sql.lstrip("( ").split()[0] for sql in request["sql"]} <= {"SELECT", "WITH", "SET"}


def test_a_port_in_use_is_previewed_as_nova_would_confirm_it(server, alice, neutron):
    orphan = alice.new_port(device_id=new_id(), device_owner="compute:nova")
    calls = [update(f"/ports/{port}", device_owner="") for port in (server.port, orphan)]

    with neutron.options(in_use_protection="enforce"):
        results = preview(alice, *calls)["results"]

        assert [each["verdict"] for each in results] == ["refused", "passes"]
        assert [disagreement(r, send(alice, call)) for r, call in zip(results, calls)] == [None] * 2


def test_a_service_is_judged_as_a_service(alice, service, held):
    kept = alice.new_port()
    lock_address(alice, "port", kept)
    calls = [update(f"/ports/{held[1]}", admin_state_up=False), delete(f"/ports/{kept}")]
    relayed = alice.vouched_for(service, {api.RELAYED_HEADER: "true"})

    assert verdicts(alice.vouched_for(service), *calls) == ["passes", "refused"]
    assert verdicts(relayed, *calls) == ["refused", "refused"]


def test_a_stranger_cannot_tell_a_held_resource_from_none(alice, bob, admin, service, lock_port):
    path = Path(alice, admin, service)
    lock_port(path.port)
    lock_address(alice, "floatingip", path.forwarder)
    ids = (path.port, path.network, path.router, path.rule, path.forwarder, path.addresses)

    def told(port, network, router, rule, floating, addresses):
        answer = preview(
            bob,
            delete(f"/ports/{port}"),
            update(f"/ports/{port}", name="harmless"),
            set_mtu(network),
            action(f"/routers/{router}/remove_router_interface", subnet_id=path.subnet),
            delete(f"/routers/{router}"),
            delete(f"/security-group-rules/{rule}"),
            delete(f"/floatingips/{floating}"),
            delete(f"/floatingips/{floating}/port_forwardings/{path.forwarding}"),
            action(f"/address-groups/{addresses}/remove_addresses", addresses=["192.0.2.0/24"]),
            create("/trunks", port_id=port),
        )
        assert {each["verdict"] for each in answer["results"][:-1]} == {"unknown"}
        text = json.dumps(answer)
        for id_ in (port, network, router, rule, floating, addresses):
            text = text.replace(id_, "ID")
        return text

    assert told(*ids) == told(*(new_id() for _ in ids))


def test_a_strangers_port_in_a_body_has_no_dependents_to_count(alice, bob, admin, lock_port):
    network = alice.network()
    vip = alice.port(alice.new_port(network))
    pairs = [{"ip_address": vip["fixed_ips"][0]["ip_address"]}]
    lock_port(alice.new_port(network, allowed_address_pairs=pairs))
    taking = f"/routers/{bob.create('router')['id']}/add_router_interface"
    calls = [action(taking, port_id=port) for port in (vip["id"], new_id())]

    hidden, missing = preview(bob, *calls)["results"]

    assert hidden == missing
    assert [each["dependents"] for each in preview(admin, *calls)["results"]] == [1, 0]


def test_a_network_team_learns_how_many_servers_a_change_would_hit_and_nothing_else(
    alice, bob, admin, lock_port, service
):
    network, router = bob.routed_network()
    subnet = bob.subnet_of(network)
    share = {"action": "access_as_shared", "object_type": "network", "object_id": network}
    ok(send(bob, create("/rbac-policies", target_tenant=alice.project, **share)))
    ports = [alice.new_port(network) for _ in range(4)]
    servers = [lock_port(port, reason="merger talks") for port in ports[:2]]
    ok(service.update_port(ports[2], device_id=servers[0], device_owner="compute:nova"))
    hitting = [
        set_mtu(network),
        update(f"/subnets/{subnet}", enable_dhcp=False),
        update(f"/routers/{router}", external_gateway_info={}),
        action(f"/routers/{router}/remove_router_interface", subnet_id=subnet),
        delete(f"/routers/{router}"),
        delete(f"/networks/{network}"),
    ]
    harmless = [
        update(f"/routers/{router}", name="edge"),
        update(f"/networks/{network}", admin_state_up=True),
    ]

    def dependents(user, *calls):
        return [each["dependents"] for each in preview(user, *calls)["results"]]

    for user in (bob, admin):
        assert dependents(user, *hitting, *harmless) == [2] * len(hitting) + [0, 0]
    assert verdicts(bob, *hitting) == ["passes"] * len(hitting)
    assert dependents(alice, *hitting[:2]) == [None, None]
    told = try_preview(bob, *hitting).text + bob.neutron.get(f"{api.PATH}?depends_on={router}").text
    assert [each for each in (*servers, *ports, alice.project, "merger") if each in told] == []

    lock_port(bob.new_port(network), project_id=bob.project)
    (result,) = preview(bob, set_mtu(network))["results"]
    assert (result["verdict"], result["refusal"]["locks"], result["dependents"]) == (
        "refused",
        1,
        2,
    )


def test_one_odd_request_is_unknown_with_the_reason_and_fails_no_other(alice, held):
    network, port = f"/networks/{held[0]}", f"/ports/{held[1]}"
    odd = {
        "route": delete(f"/cats/{held[0]}"),
        "no such route": action(f"{network}/meow"),
        "colour": update(network, colour="red"),
        "large": update(network, mtu="large"),
        "status": update(port, status="DOWN"),
        "fixed_ips": update(port, fixed_ips=[{"ip_address": "\ud800"}]),
        "'network'": Call("PUT", network, {"port": {}}),
        "body": Call("PUT", network),
        "found": delete(f"/ports/{new_id()}"),
        "": delete("/ports/\N{LOCK}%00\ud800"),
    }

    first, *results, last = preview(alice, delete(port), *odd.values(), set_mtu(held[0]))["results"]

    assert [(each["verdict"], each["reason"]) for each in (first, last)] == [("refused", None)] * 2
    for word, result in zip(odd, results):
        assert (result["verdict"], result["refusal"]) == ("unknown", None), word
        assert result["reason"] and word in result["reason"], (word, result)


def test_an_id_in_a_body_need_not_exist_yet(alice, held):
    call = update(f"/ports/{held[1]}", security_groups=[new_id()])

    assert named(preview(alice, call)["waivers"]) == {("port", held[1]): ["security_groups"]}


def test_bad_input_is_a_400_that_names_the_item_and_the_field(alice):
    good = {"method": "DELETE", "path": f"/networks/{alice.private}"}
    bad = {
        "method": [5, None, "", "FETCH", ["PUT"]],
        "path": [5, None, "", ["/ports"]],
        "body": [5, "text", []],
        "colour": ["red"],
    }

    def refused(**request):
        answer = alice.neutron.post(api.PREVIEW_PATH, **request)
        assert answer.status_code == 400, (request, answer.text)
        return answer.json()["NeutronError"]["message"]

    items = [(field, good | {field: value}) for field, values in bad.items() for value in values]
    items += [(field, {k: v for k, v in good.items() if k != field}) for field in good]
    for field, item in [*items, ("", 5), ("", None)]:
        message = refused(json={"requests": [good] * 7 + [item]})
        assert "requests[7]" in message and field in message, (item, message)
    for body in ({}, [], {"requests": {}}, {"requests": None}, {"request": [good]}):
        assert "requests" in refused(json=body)
    for text in ("", "{"):
        refused(data=text, headers={"Content-Type": "application/json"})
    assert preview(alice) == {"results": [], "waivers": []}
    assert alice.neutron.get(api.PREVIEW_PATH).status_code in (404, 405)


def test_it_takes_a_thousand_requests_and_four_mebibytes_and_refuses_more_unread(alice, neutron):
    call, large = create("/networks"), create("/networks", name="x" * 2**22)

    with neutron.journal() as served:
        answers = [try_preview(alice, *[call] * 1001), try_preview(alice, large)]

    assert [each.status_code for each in answers] == [400, 400]
    assert "1000" in answers[0].text.replace(",", "") and str(2**22) in answers[1].text
    assert [each["sql"] for each in served if each["path"].endswith(api.PREVIEW_PATH)] == [[], []]
    assert verdicts(alice, *[call] * 1000) == ["passes"] * 1000


@pytest.mark.any_profile
def test_policy_says_who_may_ask_and_no_notification_is_sent(alice, admin, cloud, held):
    policy = cloud.site.root / "etc" / "preview.yaml"
    policy.write_text(json.dumps({"preview_port_lock": "role:admin"}))
    options = {"oslo_policy": {"policy_file": policy}}
    options |= {"oslo_messaging_notifications": {"driver": "log"}}
    log, calls = Log(cloud, "strict"), [set_mtu(held[0]), create("/networks")]

    with cloud.extra_api("strict", "neutron", options) as url:
        alice, admin = (user.through(neutron_url=url) for user in (alice, admin))

        assert try_preview(alice, *calls).status_code == 403
        assert verdicts(admin, *calls) == ["refused", "passes"]
        assert log.lines("messaging.notification.") == []
        ok(send(admin, calls[1]))
        assert log.lines("messaging.notification.")
