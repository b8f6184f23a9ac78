"""openstack port lock waiver, and port lock tag list."""

import csv
import datetime
import json

import pytest
import sqlalchemy as sa

from nova_port_lock import api
from tests.support.path import TAGGABLE, tag, untag
from tests.support.user import User, new_id, ok
from tests.support.waivers import waive

WAIVER = "openstack port lock waiver"


def seconds_of(waiver):
    start, end = (
        datetime.datetime.fromisoformat(waiver[key][:-1]) for key in ("created_at", "expires_at")
    )
    return (end - start).total_seconds()


def test_a_member_names_her_own_project_and_must_give_a_colleagues_id(alice, terminal):
    create = f"{WAIVER} create --project payroll --reason upgrade"

    waiver = terminal(alice).json(f"{create} --user alice --duration 1h30m")
    said = terminal(alice).fails(f"{create} --user carol")

    assert (waiver["resource_id"], waiver["user_id"]) == (alice.project, alice.id)
    assert (seconds_of(waiver), waiver["allow"]) == (5400, None)
    assert "may not look up the user 'carol' by name. Give its ID" in said
    assert len(ok(alice.neutron.get(api.WAIVER_PATH))[api.WAIVERS]) == 1


def test_an_admin_names_what_is_in_other_projects_and_reads_the_names_back(
    payroll, lab, alice, bob, carol, admin, terminal
):
    operator = terminal(admin)
    payroll.lock()
    operator.run(f"{WAIVER} create --server books --user carol --user-domain Default --reason a")
    operator.run(f"{WAIVER} create --project lab --anyone --allow mtu --allow delete --reason b")
    bob.create(api.WAIVER, resource_type="security_group", resource_id=lab.group, reason="c")

    rows = operator.json(f"{WAIVER} list --all-projects --long --sort-column Reason")

    names = ("Resource Name", "Project Name", "User Name", "Creator Name", "Granted By", "Allow")
    assert [[row[name] for name in names] for row in rows] == [
        ["books", "payroll", "carol", "admin", "admin", None],
        ["lab", "lab", None, "admin", "admin", ["delete", "mtu"]],
        ["bench", "lab", "bob", "bob", "owner", None],
    ]
    assert [row["User"] for row in rows] == [carol.id, None, bob.id]
    for filters, reason in (
        ("--created-by bob --security-group bench", "c"),
        ("--user carol", "a"),
    ):
        assert operator.run(f"{WAIVER} list {filters} -f value -c Reason").stdout == f"{reason}\n"
    assert "No user has the name" in operator.fails(f"{WAIVER} list --user karol")


def test_a_table_says_what_a_null_means_and_keeps_a_users_text_from_acting(alice, terminal):
    group = alice.create("security_group", name="blue\x1b[34m")["id"]
    wide = {"user_id": None, "expires_in": None, "reason": "red\x1b[31m\nline"}
    waiver = alice.create(api.WAIVER, resource_type="security_group", resource_id=group, **wide)

    shown = terminal(alice).run(f"{WAIVER} show {waiver['id']}").stdout
    listed = terminal(alice).run(f"{WAIVER} list --long --project {alice.project}")

    for table in (shown, listed.stdout):
        assert "\x1b" not in table
        assert all(cell in table for cell in (r"red\x1b[31m\nline", "anyone", "anything", "never"))
    assert r"blue\x1b[34m" in listed.stdout
    assert listed.stderr == ""


def test_delete_ends_what_it_may_and_the_record_stays(payroll, alice, admin, terminal):
    router = {"resource_type": "router", "resource_id": payroll.router, "reason": "routes"}
    admins, own, live = (each.create(api.WAIVER, **router)["id"] for each in (admin, alice, alice))
    unknown = new_id()

    said = terminal(alice).fails(f"{WAIVER} delete ../routers {unknown} {admins} {own}")
    ended = terminal(alice).run(f"{WAIVER} list --ended --created-after 2020-01-01 -f value -c ID")

    assert [line.partition(". ")[0] for line in said.splitlines()] == [
        "No waiver has the ID '../routers'.",
        f"No waiver has the ID '{unknown}'.",
        f"You may not delete waiver {admins}",
    ]
    assert set(ended.stdout.split()) & {admins, own, live} == {own}
    assert "ended more than 400 days ago are no longer kept" in ended.stderr


def test_neutrons_complaint_about_a_name_reaches_the_user(payroll, alice, terminal):
    said = terminal(alice).fails(f"{WAIVER} create --router books --allow route --reason x")

    assert "Did you mean routes" in said


@pytest.mark.brief
def test_each_resource_gets_a_waiver_or_none_does(alice, terminal):
    one, two = (alice.create("security_group", name=new_id())["id"] for _ in range(2))
    create = f"{WAIVER} create --reason rules --security-group {one} --security-group"

    terminal(alice).fails(f"{create} {new_id()}")
    assert ok(alice.neutron.get(api.WAIVER_PATH))[api.WAIVERS] == []
    ids = terminal(alice).run(f"{create} {two} --security-group {one} -f value -c id").stdout

    made = {
        each["resource_id"]: each for each in ok(alice.neutron.get(api.WAIVER_PATH))[api.WAIVERS]
    }
    assert ids.split() == [made[one]["id"], made[two]["id"]]


def test_a_users_id_can_be_any_text(alice, admin, cloud, terminal):
    # As the LDAP driver gives them.
    ldap_id, create = "Łukasz Nowak", f"{WAIVER} create --project payroll --reason shift"
    users = f"{cloud.site.url('keystone')}/v3/users"
    made = ok(admin.session.post(users, json={"user": {"name": "lukasz"}}))["user"]["id"]
    with cloud.database("keystone").begin() as connection:
        for statement in (
            "INSERT INTO user (id, domain_id, enabled, extra) VALUES (:id, 'default', 1, '{}')",
            "UPDATE local_user SET user_id = :id WHERE user_id = :made",
            "DELETE FROM user WHERE id = :made",
        ):
            connection.execute(sa.text(statement), {"id": ldap_id, "made": made})

    terminal(admin).run(f"{create} --user '{ldap_id}'")
    terminal(alice).run(f"{create} --user-id '{ldap_id}'")

    rows = terminal(admin).json(f"{WAIVER} list --long --user '{ldap_id}'")
    assert [(row["User"], row["User Name"]) for row in rows] == [(ldap_id, "lukasz")] * 2


def test_a_reason_acts_in_no_spreadsheet_and_no_shell(alice, admin, terminal):
    group = alice.create("security_group", name="@SUM(1,1)")["id"]
    reason = '=1+1 $(echo run) `echo run` \\" $HOME'
    waiver = waive(alice, "security_group", group, reason=reason)

    sheet = terminal(admin).run(f"{WAIVER} list --long -f csv -c Reason -c 'Resource Name'").stdout
    script = f'eval "$({WAIVER} show {waiver["id"]} -f shell)"; printf %s "$reason"'

    assert list(csv.reader(sheet.splitlines(), escapechar="\\"))[1] == [f"'{reason}", "'@SUM(1,1)"]
    assert terminal(admin).run(script).stdout == reason


def test_tag_list_finds_every_kind_of_resource_and_says_when_it_sees_only_a_part(
    payroll, lab, alice, bob, admin, cloud, terminal
):
    floating = alice.create("floatingip", floating_network_id=alice.public)
    hers = {kind: getattr(payroll, kind) for kind in ("network", "subnet", "router", "port")}
    hers |= {"security_group": payroll.group, "floatingip": floating["id"]}
    assert hers.keys() == TAGGABLE.keys()
    tagged = {*hers.items(), ("router", lab.router)}
    for each in tagged:
        tag(admin, *each)
    reader, command = terminal(User(cloud, "rita")), "openstack port lock tag list"

    everything = terminal(admin).json(f"{command} --all-projects")
    part = reader.run(f"{command} -f json")
    said = reader.fails(f"{command} --all-projects")

    for each in tagged:
        untag(admin, *each)
    assert {(row["Resource Type"], row["Resource"]) for row in everything} == tagged
    names = {row["Resource"]: row["Name"] for row in json.loads(part.stdout)}
    assert names.keys() == set(hers.values())
    assert names[floating["id"]] == floating["floating_ip_address"]
    assert part.stderr == ""
    assert "may not see the tags of all projects" in said
