"""port_protection, enforced_projects, and the promise that an audit changes no answer."""

import contextlib

import pytest

from nova_port_lock import api
from tests.support.user import new_id, ok, refusal
from tests.support.waivers import records, waive

ALL = ("port_protection", "path_protection", "in_use_protection")


@pytest.fixture(autouse=True)
def reset(configured, neutron):
    yield
    neutron.reload()


def disable(user, kind, id_):
    return user.neutron.put(f"/{kind}s/{id_}", json={kind: {"admin_state_up": False}})


def settings(user):
    return ok(user.neutron.get(api.SETTINGS_PATH))[api.SETTINGS]


@pytest.mark.parametrize(("mode", "lines"), [("off", 0), ("audit", 2)])
def test_the_port_lock_can_be_off_or_audited(alice, lock_port, neutron, mode, lines):
    neutron.reload(port_protection=mode, path_protection="off")
    network, _ = alice.routed_network()
    port, log = alice.new_port(network), neutron.log()
    floating = alice.create("floatingip", floating_network_id=alice.public, port_id=port)["id"]
    server = lock_port(port)

    ok(disable(alice, "port", port))
    ok(alice.neutron.delete(f"/floatingips/{floating}"))

    audited = [(line["type"], line["server"]) for line in records(log, api.AUDIT_LINE)]
    assert audited == [(api.PORT_LOCKED, server)] * lines
    assert settings(alice)["port_protection"] == mode and alice.port(port)["locked"]


def test_a_port_whose_lock_is_audited_is_still_protected_as_one_in_use(locked, admin, neutron):
    neutron.reload(port_protection="audit", in_use_protection="enforce")

    refusal(admin.delete_port(locked.port), api.PORT_IN_USE)


def test_a_pilot_goes_by_the_locks_project_whoever_calls(alice, bob, admin, lock_port, neutron):
    neutron.reload(enforced_projects=f"{alice.project.upper()}, ", **dict.fromkeys(ALL, "enforce"))
    places = {}
    for user in (alice, bob):
        network = user.network()
        places[user] = [("port", user.new_port(network)), ("network", network)]
        lock_port(places[user][0][1], project_id=user.project)
    log = neutron.log()

    assert {disable(u, *each).status_code for u in (alice, admin) for each in places[alice]} == {
        409
    }
    for user, each in zip((bob, admin), places[bob]):
        ok(disable(user, *each))

    audited = [(line["user"], line["holder_project"]) for line in records(log, api.AUDIT_LINE)]
    assert audited == [(bob.id, bob.project), (admin.id, bob.project)]
    assert [settings(user)["enforced_projects"] for user in (admin, alice, bob)] == [
        [alice.project],
        [alice.project],
        [],
    ]


def test_a_wrong_value_on_reload_is_named_and_changes_nothing(admin, neutron):
    before = settings(admin)
    wrong = {
        "waiver_retention_days": [""],
        "enforced_projects": ["all", "*", "payroll", f"{admin.project},lab"],
        "event_retention_days": ["0"],
        "path_protection": [""],
    }

    for option, values in wrong.items():
        for value in values:
            changed = {option: value, "tag_passes": "none"}
            (line,) = neutron.reload(expect="Keeping the previous", **changed)
            assert option in line, value

    assert settings(admin) == before
    ok(admin.neutron.get(api.WAIVER_PATH))


def test_a_misspelt_option_is_logged_and_shown_to_those_who_can_mend_it(
    alice, admin, service, neutron
):
    log = neutron.log()

    neutron.reload(**{"path-protection": "off", "writable_attributes": "name,security_group"})

    warnings = settings(admin)["config_warnings"]
    assert len(warnings) == 2 and all(log.lines(each) for each in warnings)
    for wrong, right in (
        ("'path-protection'", "path_protection"),
        ("'security_group'", "security_groups"),
    ):
        assert [each for each in warnings if wrong in each and right in each]
    assert [settings(user)["config_warnings"] for user in (service, alice)] == [warnings, []]
    neutron.reload()
    assert settings(admin)["config_warnings"] == []


def test_an_address_lock_refuses_during_an_audit_too(alice, neutron):
    neutron.reload(**dict.fromkeys(ALL, "audit"))
    port = alice.new_port()
    alice.create(api.ADDRESS_LOCK, resource_type="port", resource_id=port)

    refusal(alice.delete_port(port), api.ADDRESS_LOCKED)


def test_the_audit_leaves_out_whoever_has_a_waiver(alice, lock_port, neutron):
    neutron.reload(port_protection="audit")
    port, log = alice.new_port(), neutron.log()
    lock_port(port)
    waive(alice, "port", port)

    ok(disable(alice, "port", port))

    assert (len(log.lines(api.AUDIT_LINE)), len(log.lines(api.WAIVED_LINE))) == (0, 1)


@contextlib.contextmanager
def without_table(cloud, name):
    def rename(old, new):
        with cloud.database("neutron").begin() as connection:
            connection.exec_driver_sql(f"ALTER TABLE {old} RENAME TO {new}")

    rename(name, "hidden")
    try:
        yield
    finally:
        rename("hidden", name)


@pytest.mark.parametrize(
    ("options", "status"),
    [
        (dict.fromkeys(ALL, "audit"), 200),
        ({**dict.fromkeys(ALL, "enforce"), "enforced_projects": "f" * 32}, 200),
        (dict.fromkeys(ALL, "enforce"), 500),
    ],
    ids=["audit", "outside the pilot", "enforce"],
)
def test_a_database_error_changes_no_answer_unless_the_lock_is_enforced(
    alice, cloud, lock_port, neutron, options, status
):
    network = alice.network()
    port = alice.new_port(network)
    lock_port(port)
    neutron.reload(**options)
    log = neutron.log()

    with without_table(cloud, "port_lock_waivers"):
        answers = [disable(alice, "port", port), disable(alice, "network", network)]
    with without_table(cloud, "address_locks"):
        answers.append(alice.update_port(port, fixed_ips=[]))

    assert [each.status_code for each in answers] == [status] * 3
    assert len(log.lines("so it passes as on stock")) == (3 if status == 200 else 0)
    assert alice.port(port)["admin_state_up"] is (status != 200)


@pytest.mark.any_profile
def test_a_bug_in_an_audited_guard_fails_no_user_and_no_bug_fails_nova(
    alice, service, cloud, lock_port, changed_upstream
):
    network = alice.network()
    port = alice.new_port(network)
    lock_port(port)
    changed_upstream("nova_port_lock.neutron.guards.changes", "module.changed_attributes = None")
    with cloud.extra_api("bug", "neutron", {"port_lock": {"path_protection": "audit"}}) as url:
        alice, nova = (user.through(neutron_url=url) for user in (alice, service))
        nova.neutron.additional_headers = {api.SERVER_HEADER: new_id()}

        ok(disable(alice, "network", network))
        assert disable(alice, "port", port).status_code == 500
        ok(disable(nova, "port", port))
