"""/v2.0/port-lock-waivers."""

import datetime
import json

import pytest

from nova_port_lock import api
from tests.support.crowd import Crowd
from tests.support.neutron import Log
from tests.support.user import User, new_id, ok
from tests.support.waivers import end, lock_address, try_waiver, unlock_address, waive

pytestmark = [pytest.mark.real_backends, pytest.mark.usefixtures("no_waivers_left")]


def listed(user, **query):
    return ok(user.neutron.get(api.WAIVER_PATH, params=query))[api.WAIVERS]


def service_is_admin(cloud):
    """Before 2025.1, Neutron needs that of a service's account."""
    return cloud.major_version("neutron") < 26


def ids(user, **query):
    return {each["id"] for each in listed(user, **query)}


def show(user, waiver):
    return user.neutron.get(f"{api.WAIVER_PATH}/{waiver['id']}")


def moment(text):
    return datetime.datetime.strptime(text, "%Y-%m-%dT%H:%M:%SZ")


def test_by_default_it_is_the_creators_for_fifteen_minutes_and_allows_anything(alice):
    reason = "\N{LOCK} '%s'\n<b>"

    waiver = waive(alice, "network", alice.private, reason=reason)

    assert ok(show(alice, waiver))[api.WAIVER] == waiver and listed(alice) == [waiver]
    assert (moment(waiver.pop("expires_at")) - moment(waiver.pop("created_at"))).seconds == 900
    assert waiver == {
        "id": waiver["id"],
        **dict.fromkeys(("project_id", "tenant_id"), alice.project),
        "resource_type": "network",
        "resource_id": alice.private,
        "allow": None,
        "user_id": alice.id,
        "reason": reason,
        "created_by": alice.id,
        "granted_by": "owner",
    }


def test_an_admins_belongs_to_the_resources_project_and_the_clouds_to_none(alice, admin):
    theirs = waive(
        admin, "network", alice.private, user_id=None, expires_in=None, allow=["mtu"] * 2
    )
    cloud = waive(admin, "cloud", None)

    assert (theirs["project_id"], theirs["granted_by"]) == (alice.project, "admin")
    assert (theirs["user_id"], theirs["expires_at"], theirs["allow"]) == (None, None, ["mtu"])
    assert (cloud["project_id"], cloud["resource_id"]) == (None, None)
    assert ids(alice) == {theirs["id"]} and ids(admin) == {theirs["id"], cloud["id"]}
    assert (end(alice, theirs).status_code, end(alice, cloud).status_code) == (403, 404)


def test_the_reason_of_an_admins_is_kept_from_the_project(alice, admin, cloud):
    theirs = waive(admin, "network", alice.private, reason="abuse case", allow=["mtu"])
    own = waive(alice, "project", alice.project, reason="planned")
    ok(end(admin, waive(admin, "project", alice.project, reason="abuse case")))

    for user in (alice, User(cloud, "rita")):
        assert ok(show(user, theirs))[api.WAIVER] == theirs | {"reason": None}
        assert listed(user, id=own["id"]) == [own]
        for query in ("ended=true&ended=false", "fields=reason", "fields=reason&fields=id"):
            assert "abuse" not in str(ok(user.neutron.get(f"{api.WAIVER_PATH}?{query}"))), query
        assert (
            "abuse" not in user.neutron.get(f"{api.WAIVER_PATH}/{theirs['id']}?fields=reason").text
        )
        # Either would let them guess it.
        for query in ("reason=abuse case", "sort_key=reason&sort_dir=asc"):
            assert user.neutron.get(f"{api.WAIVER_PATH}?{query}").status_code == 400, query
    assert listed(admin, id=theirs["id"]) == [theirs] and theirs["reason"] == "abuse case"


def test_a_servers_project_is_never_taken_from_a_port_that_anyone_could_make(
    server, alice, bob, admin
):
    network, nowhere = bob.network(), new_id()
    claims = [
        bob.new_port(network, device_id=id_, device_owner="compute:nova")
        for id_ in (server.id, server.id, server.id, nowhere)
    ]
    own = admin.new_port(network, device_id=server.id, device_owner="compute:nova")

    waiver = waive(admin, "server", server.id)
    unknown = try_waiver(admin, "server", nowhere)

    for port in (*claims, own):
        ok(admin.delete_port(port))
    assert waiver["project_id"] == alice.project and ids(alice) == {waiver["id"]}
    assert unknown.status_code in (201, 404) and listed(bob) == []


def test_several_are_created_all_or_none(alice, bob):
    def create(*networks):
        common = {"resource_type": "network", "reason": "several"}
        waivers = [{**common, "resource_id": id_} for id_ in networks]
        return alice.neutron.post(api.WAIVER_PATH, json={api.WAIVERS: waivers})

    mine = [alice.create("network")["id"] for _ in range(2)]

    for last, status in ((bob.create("network")["id"], 404), (new_id(), 404), (5, 400)):
        assert create(*mine, last).status_code == status, last
    assert create().status_code == create(*mine[:1] * 1001).status_code == 400
    assert listed(alice, ended=[True, False]) == []

    made = ok(create(*mine))[api.WAIVERS]
    assert [(each["resource_id"], each["warning"]) for each in made] == [
        (id_, None) for id_ in mine
    ]
    assert ids(alice) == {each["id"] for each in made}


def test_only_those_who_could_unlock_may_waive(locked, alice, bob, service, cloud):
    mine = waive(alice, "server", locked.id.upper())
    assert mine["resource_id"] == locked.id
    named = [("server", locked.id), ("port", locked.port), ("project", alice.project)]

    others = [(User(cloud, "rita"), 403), (bob, 404)]
    for user, status in others + ([] if service_is_admin(cloud) else [(service, 404)]):
        assert {try_waiver(user, *each).status_code for each in named} == {status}, user.name
        assert end(user, mine).status_code == status
    assert try_waiver(alice, "cloud", None).status_code == 403
    assert try_waiver(alice, "network", alice.public).status_code == 404
    assert try_waiver(alice, "server", new_id()).status_code == 404
    assert show(bob, mine).status_code == 404 and listed(bob, project_id=alice.project) == []


def test_bad_input_is_a_400_that_names_the_field(alice, admin):
    odd = [5, True, [], {}, "", "\ud800", "x" * 256]
    bad = {
        "resource_type": [*odd, None, "trunk", "Port"],
        "resource_id": [*odd, None, " a", "\0", "\N{LOCK}"],
        "allow": [*odd, "mtu", ["mut"], ["routes"], ["id"], [5], [["mtu"]], ["mtu delete"]],
        "user_id": odd,
        "reason": [*odd, None, "  "],
        "expires_in": [True, [], "900", 0, -1, 1.5, api.MAX_WAIVER_SECONDS + 1, 10**30],
        **{name: ["x"] for name in ("id", "granted_by", "created_by", "expires_at", "colour")},
        "project_id": [alice.project, admin.project],
    }
    good = {"resource_type": "network", "resource_id": alice.private, "reason": "why"}

    def refused(user, body, field):
        answer = user.neutron.post(api.WAIVER_PATH, json=body)
        assert answer.status_code == 400 and field in answer.text, (body, answer.text)
        return answer.text

    for field, values in bad.items():
        for value in values:
            refused(alice, {api.WAIVER: good | {field: value}}, field)
    for field in good:
        refused(alice, {api.WAIVER: {k: v for k, v in good.items() if k != field}}, field)
    refused(admin, {api.WAIVER: good | {"resource_type": "cloud"}}, "resource_id")
    refused(alice, {api.WAIVERS: [good, good | {"allow": ["mut"]}]}, "allow")
    assert "Did you mean mtu" in refused(alice, {api.WAIVER: good | {"allow": ["mut"]}}, "allow")
    for query in ("ended=maybe", "created_after=yesterday", "colour=red", "limit=1&marker=x"):
        assert alice.neutron.get(f"{api.WAIVER_PATH}?{query}").status_code == 400, query
    assert listed(admin, ended=[True, False]) == []
    waiver = waive(alice, "network", alice.private)
    for change in ({}, {"expires_in": 10**6}):
        url = f"{api.WAIVER_PATH}/{waiver['id']}"
        assert alice.neutron.put(url, json={api.WAIVER: change}).status_code in (400, 405)


def test_an_ended_one_stays_on_record_without_its_resource_until_its_time_is_up(alice, cloud):
    port = alice.new_port()
    waiver, live = waive(alice, "port", port, expires_in=None), waive(alice, "port", port)
    ok(end(alice, waiver))
    ok(alice.delete_port(port))

    (record,) = listed(alice, ended=True)
    assert record == waiver | {"expires_at": record["expires_at"]} and record["expires_at"]
    assert ids(alice) == {live["id"]} and len(ids(alice, ended=[True, False])) == 2
    ok(end(alice, waiver))
    assert listed(alice, ended=True) == [record]

    def ended(days_ago):
        then = moment(waiver["created_at"]) - datetime.timedelta(days=days_ago)
        statement = "UPDATE port_lock_waivers SET expires_at = :then WHERE id = :id"
        Crowd(cloud).sql("neutron", statement, then=str(then), id=waiver["id"])
        waive(alice, "project", alice.project)
        rows = Crowd(cloud).sql("neutron", "SELECT id FROM port_lock_waivers WHERE revoked")
        return len(listed(alice, ended=True)), len(rows)

    assert (ended(399), ended(401)) == ((1, 1), (0, 0))


def test_a_list_is_filtered_sorted_and_paged(alice, carol):
    mine = [waive(alice, "project", alice.project, expires_in=n * 100) for n in range(1, 6)]
    hers = waive(carol, "network", alice.private)

    pages, url = (
        [],
        f"{api.WAIVER_PATH}?user_id={alice.id}&limit=2&sort_key=expires_at&sort_dir=desc",
    )
    while url:
        page = ok(alice.neutron.get(url))
        pages.append(page[api.WAIVERS])
        url = next((x["href"] for x in page[f"{api.WAIVERS}_links"] if x["rel"] == "next"), None)

    assert sum(pages, []) == mine[::-1] and len(pages) == 3
    assert ids(alice, resource_id=alice.private) == ids(alice, created_by=carol.id) == {hers["id"]}
    assert listed(alice, resource_type="network", fields="reason") == [{"reason": "test"}]
    assert len(ids(alice, created_after=mine[0]["created_at"], created_before="2999-01-01")) == 6
    assert (
        ids(alice, created_before=mine[0]["created_at"]) == ids(alice, user_id="\N{LOCK}") == set()
    )


def test_a_project_that_reaches_its_limit_leaves_an_admin_room(alice, admin, cloud):
    first = waive(alice, "project", alice.project)
    with cloud.database("neutron").begin() as connection:
        values = f"'{alice.project}', 'project', x'00', 'owner', '', '2026-01-01 00:00:00', 0"
        rows = ", ".join(f"('{n}', {values})" for n in range(api.MAX_LIVE_WAIVERS - 1))
        connection.exec_driver_sql(
            "INSERT INTO port_lock_waivers (id, project_id, resource_type, reason, granted_by,"
            f" created_by, created_at, revoked) VALUES {rows}"
        )

    answer = try_waiver(alice, "project", alice.project)

    assert answer.status_code == 409 and str(api.MAX_LIVE_WAIVERS) in answer.text
    waive(admin, "project", alice.project)
    ok(end(alice, first))
    two = [{"resource_type": "project", "resource_id": alice.project, "reason": "two"}] * 2
    assert alice.neutron.post(api.WAIVER_PATH, json={api.WAIVERS: two}).status_code == 409
    waive(alice, "project", alice.project)


def test_a_list_that_must_be_complete_is_refused_to_those_who_see_a_part(
    alice, admin, service, cloud
):
    for path in (api.WAIVER_PATH, api.ADDRESS_LOCK_PATH, api.PATH, f"{api.SETTINGS_PATH}/complete"):
        answers = [
            u.neutron.get(path, headers={api.COMPLETE_HEADER: "true"}) for u in (admin, alice)
        ]

        assert [each.status_code for each in answers] == [200, 403], path
        assert answers[1].json()["NeutronError"]["type"] == "PortLockListIncomplete"
    # Neutron lets a service read every port, but not every router.
    complete = f"{api.SETTINGS_PATH}/complete?collection="
    statuses = [service.neutron.get(complete + x).status_code for x in ("ports", "routers", "cats")]
    assert statuses == [200, 200 if service_is_admin(cloud) else 403, 400]


@pytest.mark.any_profile
def test_an_auditor_reads_all_and_changes_nothing_and_consumers_are_notified(alice, admin, cloud):
    policy = cloud.site.root / "etc" / "auditor.yaml"
    rule = "rule:admin_only or role:auditor or (role:reader and project_id:%(project_id)s)"
    policy.write_text(json.dumps({"get_port_lock_waiver": rule}))
    options = {"oslo_policy": {"policy_file": policy}}
    options |= {"oslo_messaging_notifications": {"driver": "log"}}
    log = Log(cloud, "audited")
    with cloud.extra_api("audited", "neutron", options) as url:
        alice, admin = (user.through(neutron_url=url) for user in (alice, admin))
        audrey = User(cloud, "audrey", neutron_url=url)
        waivers = [waive(alice, "project", alice.project), waive(admin, "cloud", None)]

        whole = audrey.neutron.get(api.WAIVER_PATH, headers={api.COMPLETE_HEADER: "true"})

        assert {each["id"] for each in ok(whole)[api.WAIVERS]} == {each["id"] for each in waivers}
        assert ok(show(audrey, waivers[1]))[api.WAIVER] == waivers[1]
        assert waivers[1]["reason"] == "test"
        assert end(audrey, waivers[0]).status_code == 403
        assert try_waiver(audrey, "project", alice.project).status_code == 403
        ok(end(alice, waivers[0]))
        lock = lock_address(alice, "port", alice.new_port())
        ok(unlock_address(alice, lock))

    sent = [json.loads(line[line.index("{") :]) for line in log.lines("messaging.notification.")]
    ends = [
        (
            message["event_type"],
            {k: v for k, v in message["payload"][kind].items() if k != "warning"},
        )
        for message in sent
        for kind in (api.WAIVER, api.ADDRESS_LOCK)
        if message["event_type"].startswith(kind) and message["event_type"].endswith(".end")
    ]
    assert ends == [
        *(("port_lock_waiver.create.end", each) for each in waivers),
        ("port_lock_waiver.delete.end", waivers[0]),
        *((f"address_lock.{verb}.end", lock) for verb in ("create", "delete")),
    ]
