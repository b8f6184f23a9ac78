"""Two Galera nodes with their default settings, while node B lags."""

import contextlib
from concurrent import futures

import pytest
import sqlalchemy as sa

from sandbox import galera
from tests.functional.support.commands import watching
from tests.functional.support.user import ok, refusal
from tests.functional.support.waiting import eventually

pytestmark = pytest.mark.galera


def at_b(user):
    site = user.cloud.site
    return user.through(nova_url=site.url("nova-api-b"), neutron_url=site.url("neutron-b"))


def sql_at_b(cloud, statement):
    url = cloud.site.database_url("neutron", galera.NODE_B)
    with sa.create_engine(url, poolclass=sa.pool.NullPool).connect() as connection:
        return connection.exec_driver_sql(statement).all()


@contextlib.contextmanager
def lag(cloud):
    """Yields a function that starts a request, and returns once B has answered it or holds it."""

    def held():
        query = "SELECT id FROM information_schema.processlist WHERE command = 'Query'"
        return {row.id for row in sql_at_b(cloud, f"{query} AND time >= 1 AND user = 'openstack'")}

    def start(request, *args, **kwargs):
        before = held()
        answer = pool.submit(request, *args, **kwargs)
        eventually(lambda: answer.done() or held() - before)
        return answer

    with futures.ThreadPoolExecutor(8) as pool, galera.lagging(cloud.site):
        yield start


def test_the_lag_is_real_and_other_queries_do_not_wait(server, alice, admin, cloud):
    """The control for the tests below."""
    admin_b = at_b(admin)
    alice.lock(server)
    refusal(admin_b.delete_port(server.port))
    alice.unlock(server)

    with lag(cloud):
        alice.lock(server)
        # More than there are pooled connections: none has kept the setting.
        for _ in range(10):
            assert not admin_b.port(server.port)["locked"]
        assert not admin_b.show(server)["locked"]


def test_a_fresh_lock_holds_on_the_other_node(server, alice, admin, cloud):
    admin_b = at_b(admin)
    with lag(cloud) as start:
        alice.lock(server)
        delete = start(admin_b.delete_port, server.port)
        disable = start(admin_b.update_port, server.port, admin_state_up=False)
        through_nova = start(admin_b.act, server, "removeSecurityGroup", {"name": "default"})
        listed = start(admin_b.ports, id=server.port, locked=True)

    refusal(delete.result())
    refusal(disable.result())
    assert through_nova.result().status_code == 409
    assert len(listed.result()) == 1


def test_a_change_is_compared_with_the_current_port(locked, admin, service, cloud):
    admin_b = at_b(admin)
    ok(service.update_port(locked.port, admin_state_up=False))
    with lag(cloud) as start:
        ok(service.update_port(locked.port, admin_state_up=True))
        seems_a_resend = start(admin_b.update_port, locked.port, admin_state_up=False)

    refusal(seems_a_resend.result())


def test_a_sync_that_reads_nova_on_the_other_node_keeps_a_fresh_lock(
    server, alice, cloud, commands
):
    overrides = {**galera.on_node_b(cloud.site, "nova"), "neutron": {}}
    with lag(cloud) as start:
        alice.lock(server)
        report = start(commands.sync_json, overrides=overrides)

    assert report.result()["released"] == 0
    assert alice.port_lock(server.id)


def test_a_watcher_on_the_other_node_keeps_a_fresh_lock(server, alice, cloud, commands):
    overrides = {**galera.on_node_b(cloud.site, "nova"), "neutron": {}}
    with watching(cloud, commands, "Full pass", interval=1, overrides=overrides) as log:

        def two_more_passes():
            passes = len(log.lines("Full pass"))
            eventually(lambda: len(log.lines("Full pass")) >= passes + 2)

        with lag(cloud) as start:
            alice.lock(server)
            start(two_more_passes)
            assert alice.port_lock(server.id)

    assert log.lines(" 0 released") == log.lines("Full pass")


def test_an_unlock_that_reaches_the_other_neutron_frees_the_port(server, alice, cloud):
    options = {"neutron": {"endpoint_override": cloud.site.url("neutron-b")}}
    with cloud.extra_api("crossed", "nova", options) as url:
        crossed = alice.through(nova_url=url)
        with lag(cloud) as start:
            alice.lock(server)
            unlock = start(crossed.act, server, "unlock")
        ok(unlock.result())

    assert alice.port(server.port)["locked"] is False


def test_a_node_that_cannot_catch_up_gives_a_clear_failure(server, alice, admin, cloud, commands):
    """Galera gives up after 30 s. The lag outlasts the requests, so nothing else can end them."""
    admin_b = at_b(admin)
    overrides = {**galera.on_node_b(cloud.site, "nova"), "neutron": {}}
    with lag(cloud) as start:
        alice.lock(server)
        started = [
            start(admin_b.delete_port, server.port),
            start(admin_b.act, server, "removeSecurityGroup", {"name": "default"}),
            start(commands.sync_json, status=3, overrides=overrides),
        ]
        delete, through_nova, report = [each.result() for each in started]

    assert (delete.status_code, through_nova.status_code) == (503, 503)
    assert delete.json()["NeutronError"]["type"] == "PortLockUnavailable"
    assert "did not catch up" in report["errors"][0]
    assert alice.port(server.port)["locked"]
