"""/v2.0/port-locks."""

import pytest

from nova_port_lock import __version__, api
from tests.support.user import User, new_id, ok
from tests.support.waivers import records

pytestmark = pytest.mark.real_backends


@pytest.fixture
def project(cloud):
    """A project id of the test's own. Its locks are removed afterwards."""
    project_id = new_id()
    yield project_id
    with cloud.database("neutron").begin() as connection:
        connection.exec_driver_sql(f"DELETE FROM port_locks WHERE project_id = '{project_id}'")


def count(user):
    return len(ok(user.neutron.get("/port-locks?fields=id"))["port_locks"])


def test_a_lock_shows_what_nova_stored(locked, alice):
    lock = ok(alice.neutron.get(f"/port-locks/{locked.id}"))["port_lock"]

    assert lock.pop("created_at").endswith("Z")
    assert lock.pop("revision")
    assert lock == {
        "id": locked.id,
        "device_id": locked.id,
        "project_id": alice.project,
        "tenant_id": alice.project,
        "locked_by": "owner",
        "reason": "payroll run",
    }


def test_a_repeat_updates_the_lock_and_no_revision_is_reused(service, project):
    server = new_id()
    first = service.create("port_lock", device_id=server, project_id=project)
    second = service.create("port_lock", device_id=server.upper(), project_id=project, reason="x")
    ok(service.neutron.delete(f"/port-locks/{server}"))
    third = service.create("port_lock", device_id=server, project_id=project)

    assert (second["id"], second["reason"]) == (server, "x")
    assert len({first["revision"], second["revision"], third["revision"]}) == 3


def test_a_write_answers_what_is_stored_and_a_repeat_keeps_created_at(cloud, service, project):
    old = service.create("port_lock", device_id=new_id(), project_id=project)["id"]
    with cloud.database("neutron").begin() as connection:
        connection.exec_driver_sql(
            f"UPDATE port_locks SET created_at = '2020-01-02 03:04:05' WHERE id = '{old}'"
        )
    common = {"project_id": project, "locked_by": "admin", "reason": " \N{LOCK} "}
    locks = [{"device_id": id_, **common} for id_ in (old, new_id())]

    answer = ok(service.neutron.post("/port-locks", json={"port_locks": locks}))["port_locks"]

    assert answer == [service.port_lock(lock["device_id"]) for lock in locks]
    assert answer[0]["created_at"] == "2020-01-02T03:04:05Z" < answer[1]["created_at"]


def test_a_delete_that_names_an_old_revision_is_refused(service, project):
    old = service.create("port_lock", device_id=new_id(), project_id=project)
    new = service.create("port_lock", device_id=old["id"], project_id=project)
    path = f"/port-locks/{old['id']}"

    stale = service.neutron.delete(path, params={"revision": old["revision"]})

    assert (stale.status_code, stale.json()["NeutronError"]["type"]) == (412, api.REVISION_CHANGED)
    assert service.neutron.delete(path, params={"revision": ""}).status_code == 412
    assert service.neutron.delete(path, params={"revison": "typo"}).status_code == 400
    assert service.neutron.delete(path, headers={"If-Match": '"x"'}).status_code == 400
    assert service.neutron.delete(path, params={"revision": new["revision"]}).status_code == 204
    assert service.neutron.delete(path).json()["NeutronError"]["type"] == api.LOCK_NOT_FOUND


def test_a_lock_cannot_be_edited_in_place(locked, service):
    path = f"/port-locks/{locked.id}"
    assert service.neutron.put(path, json={"port_lock": {"reason": "x"}}).status_code == 400
    assert service.neutron.put(path, json={"port_lock": {}}).status_code in (403, 405)


@pytest.mark.parametrize("method", ["OPTIONS", "HEAD", "PATCH"])
def test_no_other_method_reads_a_lock(method, locked, alice):
    for path in ("/port-locks", f"/port-locks/{locked.id}"):
        answer = alice.neutron.request(path, method)
        # The CORS middleware turns any refused OPTIONS into an empty 200.
        assert answer.status_code == 405 or (method, answer.text) == ("OPTIONS", "")


def test_locks_are_filtered_sorted_and_paged(service, project):
    ids = sorted(new_id() for _ in range(5))
    locks = [
        {"device_id": id_, "project_id": project, "reason": str(9 - n), "locked_by": "owner"}
        for n, id_ in enumerate(ids)
    ]
    assert service.neutron.post("/port-locks", json={"port_locks": locks}).status_code == 201

    def listed(**query):
        page = ok(service.neutron.get("/port-locks", params={"project_id": project, **query}))
        return [lock["id"] for lock in page["port_locks"]]

    assert listed(limit=2) == ids[:2]
    assert listed(limit=2, marker=ids[1]) == ids[2:4]
    assert listed(limit=2, marker=ids[3], page_reverse=True) == ids[1:3]
    assert listed(sort_key="reason", sort_dir="asc", limit=2, marker=ids[3]) == [ids[2], ids[1]]
    assert listed(sort_key="device_id", sort_dir="desc") == ids[::-1]
    assert listed(device_id=ids[2]) == listed(reason="7") == [ids[2]]
    assert listed(locked_by="admin") == []
    assert service.neutron.get("/port-locks?colour=red").status_code == 400
    ok(service.neutron.delete(f"/port-locks/{ids[1]}"))
    assert listed(limit=2, marker=ids[1]) == ids[2:4]


def test_only_a_service_can_create_a_lock(anyone):
    body = {"port_lock": {"device_id": new_id(), "project_id": anyone.project}}

    assert anyone.neutron.post("/port-locks", json=body).status_code == 403
    assert anyone.port_lock(body["port_lock"]["device_id"]) is None


@pytest.mark.any_profile
def test_the_old_policy_defaults_do_not_let_an_admin_create_a_lock(admin, cloud):
    body = {"port_lock": {"device_id": new_id(), "project_id": admin.project}}
    with cloud.extra_api("old", "neutron", {"oslo_policy": {"enforce_new_defaults": False}}) as url:
        response = admin.through(neutron_url=url).neutron.post("/port-locks", json=body)

    assert response.status_code == 403 and "service_roles" in response.text


def test_a_member_cannot_delete_their_own_lock(locked, alice):
    assert alice.neutron.delete(f"/port-locks/{locked.id}").status_code == 403
    assert alice.port(locked.port)["locked"] is True


def test_a_reader_of_the_project_sees_the_lock(locked, cloud):
    assert User(cloud, "rita").port_lock(locked.id)["reason"] == "payroll run"


def test_another_projects_lock_looks_like_no_lock(locked, bob):
    def answers(server_id):
        requests = [
            bob.neutron.get(f"/port-locks/{server_id}"),
            bob.neutron.delete(f"/port-locks/{server_id}"),
            bob.neutron.get(f"/port-locks?id={server_id}"),
            bob.neutron.get(f"/port-locks?limit=1&marker={server_id}&sort_key=reason&sort_dir=asc"),
        ]
        return [(r.status_code, r.text.replace(server_id, "ID")) for r in requests]

    assert answers(locked.id) == answers(new_id())
    assert count(bob) == 0


def test_an_admins_delete_is_logged_and_lasts_until_the_next_lock(locked, alice, admin, neutron):
    log = neutron.log()

    assert admin.neutron.delete(f"/port-locks/{locked.id}").status_code == 204

    (line,) = records(log, api.BREAK_GLASS_LINE)
    assert (line["user"], line["project"], line["server"]) == (admin.id, admin.project, locked.id)
    assert alice.port(locked.port)["locked"] is False
    alice.lock(locked, "ignored, as on stock")
    assert alice.port_lock(locked.id)["reason"] == "payroll run"
    alice.unlock(locked)
    assert len(log.lines(api.BREAK_GLASS_LINE)) == 1


GOOD = {"device_id": new_id(), "project_id": "p"}
BAD_LOCKS = {
    "no UUID": ({"project_id": "p"}, "device_id"),
    "not a UUID": ({**GOOD, "device_id": "web-1"}, "not a valid UUID"),
    "a number for a UUID": ({**GOOD, "device_id": 7}, "not a valid UUID"),
    "no project": ({"device_id": new_id()}, "project_id is required"),
    "empty project": ({**GOOD, "project_id": ""}, "project_id"),
    "null project": ({**GOOD, "project_id": None}, "project_id"),
    "emoji in the project": ({**GOOD, "project_id": "🔒"}, "project_id"),
    "unknown field": ({**GOOD, "colour": "red"}, "colour"),
    "read-only field": ({**GOOD, "revision": "1"}, "revision"),
    "long reason": ({**GOOD, "reason": "x" * 256}, "255"),
    "half a character": ({**GOOD, "reason": "\ud83d"}, "reason"),
    "unknown locker": ({**GOOD, "locked_by": "me"}, "locked_by"),
}


@pytest.mark.parametrize(("lock", "cause"), BAD_LOCKS.values(), ids=BAD_LOCKS)
def test_a_bad_lock_is_a_400_that_names_the_cause_and_writes_nothing(service, lock, cause):
    before = count(service)

    for body in ({"port_lock": lock}, {"port_locks": [{**GOOD, "device_id": new_id()}, lock]}):
        response = service.neutron.post("/port-locks", json=body)
        assert response.status_code == 400
        assert cause in response.json()["NeutronError"]["message"]

    assert count(service) == before


@pytest.mark.parametrize("body", [{}, {"port_locks": []}, {"port_locks": [7]}, {"port_lock": []}])
def test_a_body_with_no_lock_in_it_is_a_400(service, body):
    assert service.neutron.post("/port-locks", json=body).status_code == 400


def test_a_batch_holds_500_locks_and_no_more(service, project):
    locks = [{"device_id": new_id(), "project_id": project} for _ in range(501)]
    before = count(service)

    response = service.neutron.post("/port-locks", json={"port_locks": locks})

    assert response.status_code == 400
    assert "the limit is 500" in response.text
    assert count(service) == before
    created = ok(service.neutron.post("/port-locks", json={"port_locks": locks[:500]}))
    assert [lock["id"] for lock in created["port_locks"]] == [x["device_id"] for x in locks[:500]]


@pytest.mark.parametrize(
    "query",
    [
        "limit=99999999999999999999999",
        "id=🔒",
        "project_id=🔒",
        "limit=1&marker=🔒",
        "revision=%00",
    ],
)
def test_an_odd_query_is_answered(service, query):
    assert service.neutron.get(f"/port-locks?{query}").status_code == 200


def test_an_odd_id_is_not_found(service):
    assert service.neutron.get("/port-locks/🔒").status_code == 404
    assert service.neutron.delete("/port-locks/🔒?revision=🔒").status_code == 404


def test_any_reader_can_ask_for_the_modes_but_not_for_the_nova_account(cloud, neutron):
    rita = User(cloud, "rita")
    with neutron.options(in_use_protection="Audit"):
        assert ok(rita.neutron.get("/port-lock-settings"))["port_lock_settings"] == {
            "version": __version__,
            "in_use_protection": "audit",
            "path_protection": "enforce",
            "port_protection": "enforce",
            "enforced_projects": None,
            "tag_passes": "owner",
            "config_warnings": [],
            "waiver_retention_days": 400,
            "event_retention_days": 90,
        }
    assert rita.neutron.get("/port-lock-settings/nova-account").status_code == 403
    assert rita.neutron.get("/port-lock-settings/other").status_code == 404
    assert rita.neutron.delete("/port-lock-settings").status_code == 405
