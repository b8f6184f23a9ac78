"""Whom would this hit? And what the filters cost."""

import pytest

from nova_port_lock import api
from tests.support.path import Path
from tests.support.user import new_id, ok


def locks(user, **query):
    return {each["id"] for each in ok(user.neutron.get(api.PATH, params=query))[api.COLLECTION]}


def test_a_provider_network_is_held_by_none_and_depended_on_by_all(alice, bob, admin, lock_port):
    network, router = admin.routed_network()
    ok(admin.neutron.put(f"/networks/{network}", json={"network": {"shared": True}}))
    hers = lock_port(alice.new_port(network))
    his = lock_port(bob.new_port(network), project_id=bob.project)

    assert locks(admin, network_id=network) == set()
    for id_ in (network, admin.subnet_of(network), router):
        assert locks(admin, depends_on=id_) == {hers, his}
    assert locks(alice, depends_on=network) == locks(admin, depends_on=network, id=hers) == {hers}
    assert locks(admin, depends_on=[new_id(), "\N{LOCK}"]) == set()


def test_a_server_depends_on_all_of_its_path_and_on_what_that_leads_to(alice, admin, service):
    path, unrelated = Path(alice, admin, service), alice.new_port()
    policy = ok(admin.neutron.post("/qos/policies", json={"policy": {"shared": True}}))["policy"]
    ok(alice.update_port(path.port, qos_policy_id=policy["id"]))
    trunk = alice.create("trunk", port_id=path.port)["id"]
    server = path.lock_without_nova()
    listed = [each["id"] for each in ok(alice.neutron.get(f"{api.PATH}/{server}/path"))["path"]]
    outside = [alice.public, admin.subnet_of(alice.public), policy["id"]]

    missed = [
        id_
        for id_ in (*listed, *outside, path.port, path.rule, path.named, trunk)
        if server not in locks(admin, depends_on=id_)
    ]

    assert missed == [] and server not in locks(admin, depends_on=unrelated)
    ok(service.neutron.delete(f"/port-locks/{server}"))


@pytest.mark.parametrize("name", [*api.HOLDER_FILTERS, api.DEPENDS_ON])
def test_a_filters_queries_do_not_grow_with_its_values_which_have_a_limit(bob, neutron, name):
    def queries(values):
        with neutron.journal() as served:
            locks(bob, **{name: values})
        (request,) = [each for each in served if each["path"].startswith(f"/v2.0{api.PATH}?{name}")]
        return len(request["sql"])

    most = [new_id() for _ in range(api.MAX_FILTER_VALUES)]
    # Repeats don't count. Many more would pass the 8 KiB that eventlet allows a URL.
    repeats = most[:1] * (len(most) + 1)

    assert queries(most[:1]) == queries(repeats) == queries(most)
    answer = bob.neutron.get(api.PATH, params={name: [*most, new_id()]})
    assert answer.status_code == 400 and f"limit is {len(most)}" in answer.text


@pytest.mark.long
def test_a_refusal_stops_counting_at_a_hundred(alice, service, cloud):
    network = alice.network()
    servers = [{"device_id": new_id(), "project_id": alice.project} for _ in range(103)]
    bare = {"network_id": network, "device_owner": "compute:nova", "security_groups": []}
    ports = [{**bare, **server, "fixed_ips": []} for server in servers]
    ok(service.neutron.post("/ports", json={"ports": ports}))
    ok(service.neutron.post(api.PATH, json={api.COLLECTION: servers}))

    answer = alice.neutron.put(f"/networks/{network}", json={"network": {"mtu": 1300}})

    ids = ", ".join(f"'{each['device_id']}'" for each in servers)
    with cloud.database("neutron").begin() as connection:
        connection.exec_driver_sql(f"DELETE FROM port_locks WHERE id IN ({ids})")
    error = answer.json()["NeutronError"]
    assert "and more than 100 others" in error["message"] and error["port_lock"]["locks"] == 101
