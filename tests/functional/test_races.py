"""Many clients at once, on MariaDB and through two nova-api processes."""

import random
from concurrent import futures

import pytest

from tests.support.user import new_id, ok
from tests.support.waiting import eventually

pytestmark = pytest.mark.full


def status(connection, name):
    return int(connection.exec_driver_sql(f"SHOW GLOBAL STATUS LIKE '{name}'").one()[1])


@pytest.fixture(scope="module")
def dns_network(admin):
    flat = {"provider:network_type": "flat", "provider:physical_network": "physnet2"}
    return admin.network(shared=True, dns_domain="race.test.", **flat)


def test_after_a_storm_of_locks_and_unlocks_neutron_equals_nova(server, alice, admin, cloud):
    servers = [server, alice.boot()]
    urls = [cloud.site.url("nova-api"), cloud.site.url("nova-api-2")]
    clients = [admin.through(nova_url=url) for url in urls * 4]

    def storm(client, seed):
        choose = random.Random(seed).choice
        actions = [("lock", {"locked_reason": f"client {seed}"}), ("lock", None), ("unlock", None)]
        return [client.act(choose(servers), *choose(actions)).status_code for _ in range(4)]

    with futures.ThreadPoolExecutor(len(clients)) as pool:
        for round_ in range(5):
            answers = pool.map(storm, clients, range(100 * round_, 100 * round_ + len(clients)))
            assert {status for statuses in answers for status in statuses} == {202}
            for each in servers:
                nova, lock = admin.show(each), admin.port_lock(each.id)
                assert bool(lock) == nova["locked"]
                assert not lock or lock["reason"] == nova["locked_reason"]


@pytest.mark.parametrize("admitted", [False, True], ids=["before the guard", "after the guard"])
def test_a_lock_that_arrives_during_a_port_delete_refuses_it_whole_or_not_at_all(
    server, alice, admin, service, cloud, neutron, dns_network, admitted
):
    attached = {"project_id": alice.project, "device_id": server.id, "device_owner": "compute:nova"}
    port = service.create("port", network_id=dns_network, dns_name="racer", **attached)
    record = cloud.site.root / "control" / "dns-racer.race.test."
    delete = f"DELETE /v2.0/ports/{port['id']}"

    with futures.ThreadPoolExecutor() as pool, cloud.database("neutron").connect() as rival:
        with neutron.fault(delete, "hold", times=1) as before_the_guard:
            answer = pool.submit(admin.delete_port, port["id"])
            before_the_guard.wait()
            if admitted:
                # The guard only reads, so it passes this row lock, and the delete then waits.
                rival.exec_driver_sql(f"SELECT id FROM ports WHERE id = '{port['id']}' FOR UPDATE")
                before_the_guard.lift()
                eventually(lambda: status(rival, "Innodb_row_lock_current_waits"))
            alice.lock(server)
        rival.exec_driver_sql("ROLLBACK")

    left = admin.ports(id=port["id"], fields=["revision_number"])
    whole = [{"revision_number": port["revision_number"]}]
    outcome = (answer.result().status_code, left, record.exists())
    assert outcome == ((204, [], False) if admitted else (409, whole, True))
    service.delete_port(port["id"])


def test_a_database_deadlock_is_retried(service, cloud):
    low, high = sorted([new_id(), new_id()])
    batch = {"port_locks": [{"device_id": id_, "project_id": "deadlock"} for id_ in (low, high)]}
    ok(service.neutron.post("/port-locks", json=batch))

    with cloud.database("neutron").connect() as rival, futures.ThreadPoolExecutor() as pool:
        # Or SQLAlchemy 1.4 would commit each update.
        rival.begin()
        deadlocks = status(rival, "Innodb_deadlocks")
        # MariaDB rolls back the lighter transaction, so ours must be the heavier.
        for _ in range(20):
            rival.exec_driver_sql(f"UPDATE port_locks SET revision = UUID() WHERE id = '{high}'")
        answer = pool.submit(service.neutron.post, "/port-locks", json=batch)
        eventually(lambda: status(rival, "Innodb_row_lock_current_waits"))
        rival.exec_driver_sql(f"UPDATE port_locks SET revision = UUID() WHERE id = '{low}'")
        rival.exec_driver_sql("ROLLBACK")

        assert answer.result().status_code == 201
        assert status(rival, "Innodb_deadlocks") == deadlocks + 1
    for id_ in (low, high):
        ok(service.neutron.delete(f"/port-locks/{id_}"))
