"""What OpenStack operators expect of any service."""

import json

import pytest

from sandbox.site import PASSWORD
from tests.support.neutron import Log
from tests.support.user import new_id, ok

pytestmark = pytest.mark.any_profile


def test_neutron_gets_novas_request_id_as_the_global_one(server, alice, neutron):
    with neutron.journal() as served:
        response = alice.act(server, "lock")

    (write,) = [each for each in served if each["path"] == "/v2.0/port-locks"]
    assert write["global_request_id"] == response.headers["X-OpenStack-Request-ID"]


def test_neutron_notifies_of_each_lock_created_or_deleted(cloud, service):
    ids, log = sorted(new_id() for _ in range(5)), Log(cloud, "loud")
    locks = [{"device_id": id_, "project_id": "notified"} for id_ in ids]
    with cloud.extra_api(
        "loud", "neutron", {"oslo_messaging_notifications": {"driver": "log"}}
    ) as url:
        service = service.through(neutron_url=url)
        ok(service.neutron.post("/port-locks", json={"port_lock": locks[0]}))
        ok(service.neutron.post("/port-locks", json={"port_locks": locks[1:3]}))
        whole = [{**lock, "locked_by": None, "reason": None} for lock in locks[3:]]
        ok(service.neutron.post("/port-locks/bulk/create", json={"port_locks": whole}))
        for id_ in ids[:3]:
            ok(service.neutron.delete(f"/port-locks/{id_}"))
        rest = [{"id": id_, "revision": service.port_lock(id_)["revision"]} for id_ in ids[3:]]
        ok(service.neutron.post("/port-locks/bulk/delete", json={"port_locks": rest}))

    seen, shapes = [], set()
    for line in log.lines("oslo.messaging.notification.port_lock"):
        message = json.loads(line[line.index("{") :])
        payload = message["payload"]
        if message["event_type"].endswith(".end"):
            named = payload.get("port_locks") or [payload["port_lock"]]
            seen += [(message["event_type"], lock["id"]) for lock in named]
            shapes |= {frozenset(lock) for lock in named}
    assert seen == [(f"port_lock.{verb}.end", id_) for verb in ("create", "delete") for id_ in ids]
    assert len(shapes) == 1


def test_the_loader_works_once_beside_another_driver_and_with_both_formats(
    server, alice, cloud, neutron
):
    options = {
        "notifications": {"notification_format": "both"},
        "oslo_messaging_notifications": {"driver": ["log", "port_lock"]},
    }
    with cloud.extra_api("both", "nova", options) as url, neutron.journal() as served:
        alice.through(nova_url=url).lock(server)

    assert [each["method"] for each in served if "port-locks" in each["path"]] == ["POST"]
    assert "instance.lock" in (cloud.site.root / "log" / "both.log").read_text()


def test_no_password_or_token_reaches_the_log_even_at_debug(locked, admin, commands):
    ok(admin.neutron.delete(f"/port-locks/{locked.id}"))

    result = commands.sync("--debug")

    assert result.returncode == 0 and "DEBUG" in result.stderr
    # Every Fernet token starts like this.
    assert PASSWORD not in result.stderr and "gAAAAA" not in result.stderr
