"""Two Galera nodes with their default settings, while node B lags."""

import contextlib
import time
from concurrent import futures

import pytest
import sqlalchemy as sa

from nova_port_lock import api, causal
from sandbox import galera
from tests.support.commands import watching
from tests.support.user import ok, refusal
from tests.support.waiting import eventually
from tests.support.waivers import end, lock_address, try_address_lock, waive

pytestmark = pytest.mark.galera

DISABLE = {"port": {"admin_state_up": False}}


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


def test_a_waiver_counts_at_once_on_the_other_node_and_is_dead_there_once_revoked(
    locked, alice, cloud
):
    alice_b = at_b(alice)
    with lag(cloud) as start:
        waiver = waive(alice, "port", locked.port)
        fresh = start(alice_b.update_port, locked.port, admin_state_up=False)
    ok(fresh.result())

    with lag(cloud) as start:
        ok(end(alice, waiver))
        revoked = start(alice_b.update_port, locked.port, admin_state_up=True)
        listed = start(alice_b.neutron.get, f"{api.WAIVER_PATH}?id={waiver['id']}")

    refusal(revoked.result())
    assert ok(listed.result())[api.WAIVERS] == []
    alice.unlock(locked)
    ok(alice.update_port(locked.port, admin_state_up=True))


def test_a_fresh_address_lock_holds_on_the_other_node(alice, cloud):
    alice_b = at_b(alice)
    floating = alice.create("floatingip", floating_network_id=alice.public)["id"]
    eventually(lambda: alice_b.neutron.get(f"/floatingips/{floating}").ok)
    with lag(cloud) as start:
        lock_address(alice, "floatingip", floating)
        delete = start(alice_b.neutron.delete, f"/floatingips/{floating}")

    refusal(delete.result(), api.ADDRESS_LOCKED)


def test_an_address_lock_and_a_delete_that_race_on_two_nodes_leave_no_lock_on_nothing(alice, cloud):
    alice_b = at_b(alice)
    with futures.ThreadPoolExecutor(2) as pool:
        for delay in range(0, 200, 20):
            port = alice.new_port()
            eventually(lambda port=port: alice_b.neutron.get(f"/ports/{port}").ok)
            delete = pool.submit(alice_b.delete_port, port)
            time.sleep(delay / 1000)
            lock = try_address_lock(alice, "port", port)

            assert lock.status_code in (201, 404) and delete.result().status_code in (204, 409)
            for user in (alice, alice_b):
                locks = ok(user.neutron.get(f"{api.ADDRESS_LOCK_PATH}?resource_id={port}"))
                assert len(locks[api.ADDRESS_LOCKS]) == (not delete.result().ok)


@pytest.mark.parametrize("isolation", ["AUTOCOMMIT", "REPEATABLE READ"])
def test_the_read_itself_waits_on_a_node_that_lacks_what_the_first_wait_saw(
    alice, cloud, isolation
):
    """So it is behind ProxySQL, which may send each read, in autocommit, to another node."""
    url = cloud.site.database_url("neutron", galera.NODE_B)
    engine = sa.create_engine(url, isolation_level=isolation)
    query = sa.text("SELECT id FROM networks WHERE id = :id")
    with engine.connect() as connection:
        causal.catch_up(connection)
        with lag(cloud) as start:
            network = alice.create("network")["id"]
            read = start(connection.scalar, query, {"id": network})

        assert read.result() == network
    engine.dispose()


def test_a_connection_goes_back_to_its_pool_with_the_operators_own_setting(cloud):
    url = cloud.site.database_url("neutron", galera.NODE_B)
    engine = sa.create_engine(url, connect_args={"init_command": "SET wsrep_sync_wait = 2"})
    query = sa.text("SELECT CONNECTION_ID(), @@wsrep_sync_wait")
    with contextlib.suppress(sa.exc.ProgrammingError), engine.begin() as connection:
        causal.catch_up(connection)
        first, during = connection.execute(query).one()
        connection.exec_driver_sql("not SQL")
    with engine.begin() as connection:
        second, after = connection.execute(query).one()
    engine.dispose()

    assert (during, after, second) == (3, 2, first)


def test_the_preview_and_a_locks_protection_see_a_fresh_lock_and_a_fresh_waiver(
    alice, lock_port, cloud
):
    alice_b, port = at_b(alice), alice.new_port(alice.network())
    question = {"requests": [{"method": "PUT", "path": f"/ports/{port}", "body": DISABLE}]}

    def ask_b_after(change):
        with lag(cloud) as start:
            server = change()
            preview = start(alice_b.neutron.post, api.PREVIEW_PATH, json=question)
            shown = start(alice_b.neutron.get, f"{api.PATH}/{server}?fields={api.PROTECTION}")
        (result,) = ok(preview.result())["results"]
        return server, result["verdict"], ok(shown.result())[api.RESOURCE][api.PROTECTION]

    server, *locked = ask_b_after(lambda: lock_port(port, locked_by="owner"))
    _, *waived = ask_b_after(
        lambda: waive(alice, "server", server, allow=["admin_state_up"])["resource_id"]
    )

    assert (locked, waived) == (["refused", "full"], ["passes", "partial"])


def test_refusals_on_both_nodes_at_once_are_counted_in_one_row_an_hour(alice, lock_port, cloud):
    port = alice.new_port()
    server = lock_port(port)
    callers = [alice.through(), alice.through(), at_b(alice), at_b(alice)]
    galera.catch_up(cloud.site)

    def insist(user):
        for _ in range(10):
            refusal(user.update_port(port, admin_state_up=False))

    with futures.ThreadPoolExecutor(len(callers)) as pool:
        list(pool.map(insist, callers))

    for user in (alice, at_b(alice)):
        events = ok(user.neutron.get(api.EVENT_PATH, params={"server": server}))[api.EVENTS]
        assert sum(each["count"] for each in events) == 40
        assert len(events) == len({each["first_at"][: len("2000-01-01T00")] for each in events})
