"""/v2.0/port-locks/bulk, and the sync's use of it."""

import json

import pytest

from nova_port_lock import api
from tests.support.crowd import PROJECT, Crowd
from tests.support.user import User, new_id, ok

pytestmark = pytest.mark.real_backends


@pytest.fixture
def crowd(cloud):
    crowd = Crowd(cloud)
    yield crowd
    crowd.remove()


def post(user, action, items):
    return user.neutron.post(f"{api.BULK_PATH}/{action}", json={"port_locks": items})


def lock(**fields):
    return {
        "device_id": new_id(),
        "project_id": PROJECT,
        "locked_by": None,
        "reason": None,
    } | fields


def test_locks_are_written_listed_and_deleted_only_at_their_revision(service, crowd):
    locks = sorted((lock(reason="\N{LOCK} '%s'") for _ in range(3)), key=lambda x: x["device_id"])
    ids = [each["device_id"] for each in locks]
    assert ok(post(service, "create", locks)) == {"created": 3}
    after_first = ok(service.neutron.get(f"{api.BULK_PATH}/list?marker={ids[0]}"))["port_locks"]
    assert [each for each in after_first if each["project_id"] == PROJECT] == locks[1:]
    read = crowd.rows() | {new_id(): "of no lock", "\N{LOCK}": None}
    ok(post(service, "create", [locks[1] | {"device_id": ids[1].upper()}]))

    answer = ok(post(service, "delete", [{"id": i, "revision": r} for i, r in read.items()]))

    assert sorted(answer["deleted"]) == [ids[0], ids[2]]
    assert crowd.rows().keys() == {ids[1]}


def test_one_bad_lock_is_a_400_and_writes_none(service, crowd):
    bad = [lock(device_id="x"), lock(device_id=[]), lock(project_id=None), lock(project_id="")]
    bad += [lock(reason="x" * 256), lock(reason="\ud800"), lock(reason=5), lock(locked_by="me")]
    bad += [lock(project_id="a\0b"), lock(device_id="0" * 10**6)]
    bad += [lock(colour="red"), {"device_id": new_id()}, "text"]
    batches = [[lock(), each] for each in bad] + [[], None, [lock()] * (api.MAX_BATCH + 1)]

    assert {post(service, "create", batch).status_code for batch in batches} == {400}
    assert post(service, "delete", [{"id": new_id()}]).status_code == 400
    assert service.neutron.post(f"{api.BULK_PATH}/create", data="{").status_code == 400
    assert service.neutron.get(f"{api.BULK_PATH}/delete").status_code == 404
    assert crowd.rows() == {}


def test_an_oversized_id_is_a_400_before_any_query(service, neutron):
    with neutron.journal() as served:
        for size in (256, 5 * 2**20):
            answer = post(service, "delete", [{"id": "x" * size, "revision": "r"}])
            assert answer.status_code == 400 and len(answer.text) < 300

    assert [each["sql"] for each in served if "bulk" in each["path"]] == [[], []]


def test_no_person_may_use_them(anyone, locked):
    mine = {"id": locked.id, "revision": anyone.port_lock(locked.id)["revision"]}

    answers = [
        anyone.neutron.get(f"{api.BULK_PATH}/list"),
        post(anyone, "create", [lock()]),
        post(anyone, "delete", [mine]),
    ]

    assert {(each.status_code, each.json()["NeutronError"]["type"]) for each in answers} == {
        (403, "PortLockBulkNotAllowed")
    }
    assert anyone.port_lock(locked.id)


def test_a_pass_takes_a_request_for_each_page_or_batch_not_for_each_lock(crowd, commands, neutron):
    ids = crowd.add(api.BULK_PAGE + 1)
    assert commands.sync_json()["added"] == len(ids)
    unlocked = ", ".join(f"'{id_}'" for id_ in ids[:90])
    crowd.sql("nova_cell1", f"UPDATE instances SET locked = 0 WHERE uuid IN ({unlocked})")

    with neutron.journal() as served:
        report = commands.sync_json()

    assert (report["added"], report["released"]) == (0, 90)
    assert crowd.rows().keys() == set(ids[90:])
    routes = [each["path"].partition("?")[0].partition(api.PATH)[1:] for each in served]
    assert [rest for ours, rest in routes if ours] == ["/bulk/list"] * 2 + ["", "/bulk/delete", ""]


@pytest.mark.any_profile
def test_a_policy_that_looks_at_the_lock_is_applied_to_each(crowd, commands, cloud):
    policy = cloud.site.root / "etc" / "per-lock.yaml"
    rule = "role:service and not 'admin':%(locked_by)s"
    policy.write_text(json.dumps({"delete_port_lock": rule}))
    ids = sorted(crowd.add(3))
    crowd.set(ids[-1], "locked_by = 'admin'")
    with cloud.extra_api("per-lock", "neutron", {"oslo_policy": {"policy_file": policy}}) as url:
        there = {"neutron": {"endpoint_override": url}}
        assert commands.sync_json(overrides=there)["added"] == 3
        for id_ in ids:
            crowd.set(id_, "locked = 0")

        refused = commands.sync(overrides=there)

        service = User(cloud, "octavia", neutron_url=url)
        items = [{"id": id_, "revision": revision} for id_, revision in crowd.rows().items()]
        assert post(service, "delete", items).status_code == 403
    assert refused.returncode == 2 and "delete_port_lock" in refused.stderr
    assert crowd.rows().keys() == {ids[-1]}
