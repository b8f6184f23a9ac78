"""nova-port-lock-sync --watch, beside a Nova that has no hooks."""

import contextlib

import oslo_messaging
import pytest
from oslo_config import cfg

from tests.support import configs
from tests.support.commands import watching
from tests.support.crowd import Crowd
from tests.support.user import new_id, ok, refusal
from tests.support.waiting import eventually

stock_nova = pytest.mark.cloud(nova=configs.STOCK_NOVA)


def announce(cloud, event, payload, vhost="nova"):
    url = cloud.site.transport_url(vhost)
    oslo_messaging.set_transport_defaults("nova")
    transport = oslo_messaging.get_notification_transport(cfg.ConfigOpts(), url)
    notifier = oslo_messaging.Notifier(
        transport, "nova-api:test", "messagingv2", topics=["versioned_notifications"]
    )
    notifier.info({}, event, payload)
    transport.cleanup()


@pytest.mark.full
@stock_nova
def test_it_follows_locks_unlocks_and_deletes(alice, admin, cloud, commands, neutron):
    server = alice.boot()
    with watching(cloud, commands, until="Listening on 3 of 3") as log:
        alice.lock(server, "watched")
        eventually(lambda: alice.port_lock(server.id))
        assert "watched" in refusal(alice.delete_port(server.port))
        alice.unlock(server)
        eventually(lambda: not alice.port_lock(server.id))
        assert len(log.lines("Full pass")) == 1

        with neutron.fault("POST /v2.0/port-locks", "error", times=1):
            alice.lock(server)
            eventually(lambda: alice.port_lock(server.id))

        admin.delete(server)
        admin.assert_nothing_left(server)
    assert not log.lines("Traceback")


@pytest.mark.full
@stock_nova
def test_repeated_reordered_and_broken_messages_do_no_harm(locked, alice, cloud, commands, neutron):
    payload = {"nova_object.data": {"uuid": locked.id, "locked": False}}
    with watching(cloud, commands, until="Listening on 3 of 3") as log:
        revision = alice.port_lock(locked.id)["revision"]
        with neutron.journal() as served:
            for event in ("instance.unlock", "instance.unlock", "instance.delete.end"):
                announce(cloud, event, payload)
            announce(cloud, "instance.lock", "nonsense")
            eventually(lambda: log.lines("names no server"))
            eventually(lambda: alice.port_lock(locked.id)["revision"] != revision)

    assert "DELETE" not in {each["method"] for each in served}
    refusal(alice.delete_port(locked.port))


@pytest.mark.full
@stock_nova
def test_it_survives_a_rabbitmq_restart(server, alice, cloud, commands):
    with watching(cloud, commands, until="Listening on 3 of 3") as log:
        cloud.restart("rabbitmq")

        # Until the listener has its queue again, a notification is lost.
        def heard():
            alice.unlock(server)
            alice.lock(server, reason := new_id())
            with contextlib.suppress(AssertionError):
                return eventually(
                    lambda: (alice.port_lock(server.id) or {}).get("reason") == reason, 2
                )

        eventually(heard)
        assert len(log.lines("Full pass")) == 1
    # Nova's own reconnection may take longer, and the next test needs it.
    cloud.stop(*cloud.names("nova"))


def test_it_says_if_nova_is_silent_and_the_periodic_pass_still_heals(
    locked, admin, cloud, commands
):
    with watching(cloud, commands, "doesn't emit versioned notifications", interval=1) as log:
        ok(admin.neutron.delete(f"/port-locks/{locked.id}"))
        eventually(lambda: log.lines("1 added"))

    refusal(admin.delete_port(locked.port))


def test_it_keeps_a_lock_that_nova_has_no_record_of_and_writes_metrics(
    alice, service, cloud, commands, tmp_path
):
    fields = {"device_id": new_id(), "project_id": "unknown"}
    service.new_port(network_id=alice.private, device_owner="compute:nova", **fields)
    lock = service.create("port_lock", **fields)
    path = tmp_path / "port-lock.prom"
    try:
        with watching(cloud, commands, "--release-unknown", "--metrics-file", path):
            assert service.port_lock(lock["id"])
    finally:
        ok(service.neutron.delete(f"/port-locks/{lock['id']}"))

    assert "\nnova_port_lock_unverified_locks 1.0\n" in path.read_text()


@pytest.mark.full
@stock_nova
def test_it_hears_a_cell_that_was_added_after_it_started(cloud, commands):
    cell = "INSERT INTO cell_mappings (uuid, transport_url, database_connection, disabled)"
    values = {
        "mq": cloud.site.transport_url("neutron"),
        "db": cloud.site.database_url("nova_cell0"),
    }
    crowd, uuid = Crowd(cloud), new_id()
    with watching(cloud, commands, "Listening on 3 of 3", interval=1) as log:
        crowd.sql("nova_api", f"{cell} VALUES (:id, :mq, :db, 0)", id=uuid, **values)
        try:
            eventually(lambda: log.lines("Listening on 4 of 4"))
            announce(cloud, "instance.delete.end", "from the new cell", vhost="neutron")
            eventually(lambda: log.lines("names no server"))
        finally:
            crowd.sql("nova_api", "DELETE FROM cell_mappings WHERE uuid = :id", id=uuid)
