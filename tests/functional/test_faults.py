"""When Neutron or nova-api fails, the answer is truthful, and one repeat or sync heals."""

import subprocess
import sys
from concurrent import futures

import pytest
from keystoneauth1 import exceptions

from tests.support.neutron import Log
from tests.support.user import new_id, ok, refusal
from tests.support.waiting import eventually

WRITE = "POST /v2.0/port-locks"


def assert_unconfirmed(response, server, verb):
    assert response.status_code == 503
    assert response.json()["serviceUnavailable"]["message"] == (
        f"Server {server.id} is {verb}ed, but its ports are not yet confirmed {verb}ed by "
        f"Neutron. Repeat the command: openstack server {verb} {server.id}"
    )


@pytest.fixture(scope="module")
def lenient(cloud, alice):
    """Alice at a nova-api that warns, and waits for Neutron for two seconds."""
    options = {"port_lock": {"on_failure": " Warn ", "timeout": 2}}
    with cloud.extra_api("lenient", "nova", options) as url:
        yield alice.through(nova_url=url)


def test_with_neutron_stopped_lock_answers_503_and_a_repeat_heals(server, alice, cloud):
    cloud.stop("neutron")
    assert_unconfirmed(alice.act(server, "lock", {"locked_reason": "first"}), server, "lock")
    cloud.start("neutron")
    assert alice.show(server)["locked"] and alice.port_lock(server.id) is None

    alice.lock(server, "second")

    assert "(reason: first)" in refusal(alice.delete_port(server.port))


def test_with_neutron_answering_500_unlock_answers_503_and_a_repeat_heals(locked, alice, neutron):
    with neutron.fault("/port-locks", "error"):
        assert_unconfirmed(alice.act(locked, "unlock"), locked, "unlock")
    assert not alice.show(locked)["locked"] and alice.port_lock(locked.id)

    alice.unlock(locked)

    assert alice.port_lock(locked.id) is None


@pytest.mark.parametrize("routes", ["/port-locks|/extensions", "/port-locks"])
def test_a_404_from_a_proxy_is_not_taken_for_a_missing_extension(server, alice, neutron, routes):
    with neutron.fault(routes, "error", status=404):
        assert_unconfirmed(alice.act(server, "lock"), server, "lock")


@pytest.mark.parametrize("status", [400, 409, 502])
def test_a_proxys_error_page_is_not_taken_for_a_missing_extension_or_for_a_yes(
    locked, alice, neutron, status
):
    with neutron.fault("/port-locks", "error", status=status):
        assert_unconfirmed(alice.act(locked, "lock"), locked, "lock")
        response = alice.act(locked, "removeSecurityGroup", {"name": "default"})

    assert response.status_code == 503 and "Nothing was changed" in response.text
    assert alice.port(locked.port)["security_groups"]


def test_a_400_for_the_syncs_question_about_ports_is_not_blamed_on_the_extension(
    service, neutron, commands
):
    unknown = new_id()
    lock = {"device_id": unknown, "project_id": "gone"}
    ok(service.neutron.post("/port-locks", json={"port_lock": lock}))

    with neutron.fault(r"GET /v2.0/ports\?locked", "error", status=400):
        result = commands.sync("--instance", unknown)

    assert result.returncode == 3 and "Neutron answered 400" in result.stderr
    ok(service.neutron.delete(f"/port-locks/{unknown}"))


def test_a_proxys_409_for_a_relayed_call_is_answered_as_stock_nova_answers_it(alice, neutron):
    group = alice.create("security_group", name="relayed")["id"]

    with neutron.fault(f"DELETE /v2.0/security-groups/{group}", "error", status=409):
        response = alice.nova.delete(f"/os-security-groups/{group}", microversion="2.35")

    assert response.status_code == 400 and "injected fault" in response.text


def test_a_404_from_a_worker_that_lacks_the_extension_is_tried_again(server, alice, neutron):
    with neutron.fault(WRITE, "error", status=404, times=2):
        alice.lock(server)
    assert alice.port_lock(server.id)
    with neutron.fault("DELETE /v2.0/port-locks", "error", status=404, times=2):
        alice.unlock(server)
    assert alice.port_lock(server.id) is None


def test_a_hanging_neutron_is_given_up_on(server, alice, neutron, cloud):
    with (
        cloud.extra_api("by-default", "nova", {"port_lock": {"timeout": None}}) as url,
        neutron.fault(WRITE, "hang") as hang,
    ):
        # The fault outlasts the request, so only our timeout can end it.
        assert_unconfirmed(alice.through(nova_url=url).act(server, "lock"), server, "lock")
        assert hang.hits == 1

    alice.lock(server)
    assert alice.port_lock(server.id)


def test_neutron_killed_between_our_write_and_its_answer(server, alice, neutron, cloud):
    with neutron.fault(WRITE, "die"):
        assert_unconfirmed(alice.act(server, "lock"), server, "lock")
    cloud.restart("neutron")

    refusal(alice.delete_port(server.port))
    alice.lock(server)


def test_on_failure_warn_answers_202_and_one_sync_heals(server, lenient, neutron, cloud, commands):
    log = Log(cloud, "lenient")
    with neutron.fault(WRITE, "hang"):
        assert lenient.act(server, "lock").status_code == 202

    assert server.id in log.lines("may differ from the server's lock")[0]
    assert commands.sync_json("--instance", server.id)["added"] == 1
    refusal(lenient.delete_port(server.port))


NOVA_MANAGE_JOB = """
import sys
from nova.cmd import manage
from nova import config, context, objects
config.parse_args(["nova-manage", *sys.argv[2:]])
objects.register_all()
admin = context.get_admin_context()
cell = objects.InstanceMapping.get_by_instance_uuid(admin, sys.argv[1]).cell_mapping
with context.target_cell(admin, cell) as targeted:
    instance = objects.Instance.get_by_uuid(targeted, sys.argv[1])
    with manage.locked_instance(cell, instance, "refreshing a volume"):
        print("job done")
"""


@pytest.mark.full
def test_nova_manage_finishes_its_job_when_neutron_fails(server, alice, neutron, cloud, commands):
    with neutron.fault("/port-locks", "error") as fault:
        argv = [sys.executable, "-c", NOVA_MANAGE_JOB, server.id, *commands.config_args()]
        result = subprocess.run(argv, env=cloud.site.environment(), capture_output=True, text=True)
        assert fault.hits == 2

    assert (result.returncode, result.stdout.strip()) == (0, "job done"), result.stderr
    assert not alice.show(server)["locked"]


@pytest.mark.full
@pytest.mark.parametrize("healer", ["repeat", "sync"])
def test_nova_api_killed_between_its_write_and_ours(
    server, alice, neutron, cloud, commands, healer
):
    doomed = alice.through(nova_url=cloud.site.url("nova-api-2"))
    with neutron.fault(WRITE, "hang") as hang, futures.ThreadPoolExecutor() as pool:
        answer = pool.submit(doomed.act, server, "lock")
        hang.wait()
        cloud.stop("nova-api-2")
        with pytest.raises(exceptions.ConnectFailure):
            answer.result()
    assert alice.show(server)["locked"] and alice.port_lock(server.id) is None

    if healer == "repeat":
        alice.lock(server)
    else:
        assert commands.sync().returncode == 0

    refusal(alice.delete_port(server.port))


def test_a_slow_unlock_does_not_lift_a_later_lock(locked, alice, neutron):
    release = f"DELETE /v2.0/port-locks/{locked.id}"
    with neutron.journal() as served, futures.ThreadPoolExecutor() as pool:
        with neutron.fault(release, "hold") as hold:
            unlock = pool.submit(alice.act, locked, "unlock")
            hold.wait()
            alice.lock(locked, "again")
        ok(unlock.result())

    assert [each["status"] for each in served if each["method"] == "DELETE"] == [412]
    assert alice.port_lock(locked.id)["reason"] == "again"


def test_a_slow_lock_does_not_outlive_a_later_unlock(server, alice, neutron):
    with futures.ThreadPoolExecutor() as pool:
        with neutron.fault(WRITE, "hold", times=1) as hold:
            lock = pool.submit(alice.act, server, "lock")
            hold.wait()
            alice.unlock(server)
        ok(lock.result())

    assert alice.port_lock(server.id) is None


def test_a_slow_lock_does_not_outlive_the_server(alice, admin, neutron):
    server = alice.boot()
    with futures.ThreadPoolExecutor() as pool:
        with neutron.fault(WRITE, "hold", times=1) as hold:
            lock = pool.submit(alice.act, server, "lock")
            hold.wait()
            admin.delete(server)
        ok(lock.result())

    eventually(lambda: alice.port_lock(server.id) is None)


def test_a_lock_that_lands_after_its_503_and_an_unlock_is_drift_that_a_sync_heals(
    server, lenient, neutron, commands
):
    with neutron.fault(WRITE, "hold", times=1):
        lenient.lock(server)
        lenient.unlock(server)
    eventually(lambda: lenient.port_lock(server.id))

    assert commands.sync_json("--instance", server.id)["released"] == 1
