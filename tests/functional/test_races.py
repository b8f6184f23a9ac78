"""Many clients at once, on MariaDB and through two nova-api processes."""

import random
import time
from concurrent import futures

import pytest

from tests.functional.support.user import new_id, ok
from tests.functional.support.waiting import eventually

pytestmark = pytest.mark.full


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


def test_a_port_delete_that_races_a_lock_is_done_whole_or_refused_whole(
    server, alice, admin, service, cloud
):
    flat = {"provider:network_type": "flat", "provider:physical_network": "physnet2"}
    network = admin.network(shared=True, dns_domain="race.test.", **flat)
    attached = {"project_id": alice.project, "device_id": server.id, "device_owner": "compute:nova"}
    outcomes = set()

    def late(delay, function, *args):
        time.sleep(max(delay, 0))
        return function(*args)

    with futures.ThreadPoolExecutor() as pool:
        for number, head_start in enumerate([1, 0.1, 0.05, 0, -0.02, -0.05, -0.1, -2]):
            port = service.create("port", network_id=network, dns_name=f"p{number}", **attached)
            record = cloud.site.root / "control" / f"dns-p{number}.race.test."
            lock = pool.submit(late, head_start, alice.lock, server)
            status = late(-head_start, admin.delete_port, port["id"]).status_code
            lock.result()

            left = admin.ports(id=port["id"], fields=["revision_number"])
            whole = [{"revision_number": port["revision_number"]}]
            assert (status, left, record.exists()) in [(204, [], False), (409, whole, True)]
            outcomes.add(status)
            service.delete_port(port["id"])
            alice.unlock(server)
    assert outcomes == {204, 409}


def test_a_database_deadlock_is_retried(service, cloud):
    low, high = sorted([new_id(), new_id()])
    batch = {"port_locks": [{"device_id": id_, "project_id": "deadlock"} for id_ in (low, high)]}
    ok(service.neutron.post("/port-locks", json=batch))

    with cloud.database("neutron").connect() as rival, futures.ThreadPoolExecutor() as pool:

        def status(name):
            return int(rival.exec_driver_sql(f"SHOW GLOBAL STATUS LIKE '{name}'").one()[1])

        deadlocks = status("Innodb_deadlocks")
        # MariaDB rolls back the lighter transaction, so ours must be the heavier.
        for _ in range(20):
            rival.exec_driver_sql(f"UPDATE port_locks SET revision = UUID() WHERE id = '{high}'")
        answer = pool.submit(service.neutron.post, "/port-locks", json=batch)
        eventually(lambda: status("Innodb_row_lock_current_waits"))
        rival.exec_driver_sql(f"UPDATE port_locks SET revision = UUID() WHERE id = '{low}'")
        rival.rollback()

        assert answer.result().status_code == 201
        assert status("Innodb_deadlocks") == deadlocks + 1
    for id_ in (low, high):
        ok(service.neutron.delete(f"/port-locks/{id_}"))
