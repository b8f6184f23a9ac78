"""What the plugin costs Neutron in SQL, beside a stock Neutron on the same database."""

import collections
import re

import pytest

from sandbox import config
from tests.functional.support.user import ok


@pytest.fixture(scope="module")
def stock(cloud, admin):
    with cloud.extra_api("stock", "neutron", config.STOCK_NEUTRON) as url:
        yield admin.through(neutron_url=url)


def test_a_list_costs_no_query_and_a_write_costs_one(locked, alice, admin, stock, neutron):
    subport = {"port_id": alice.new_port(), "segmentation_type": "vlan", "segmentation_id": 1}
    alice.create("trunk", port_id=alice.new_port(), sub_ports=[subport])
    network = f"/networks/{alice.network()}"
    requests = {
        "list": lambda user, port: user.neutron.get("/ports"),
        "show": lambda user, port: user.neutron.get(f"/ports/{locked.port}"),
        "rename": lambda user, port: user.update_port(port, name="new"),
        "update": lambda user, port: user.update_port(port, admin_state_up=False),
        "delete": lambda user, port: user.delete_port(port),
        "network": lambda user, port: user.neutron.put(network, json={"network": {"mtu": 1400}}),
    }

    def statements(user, process, request):
        # A process fills some caches at its first request of a kind.
        ok(request(user, alice.new_port()))
        port = alice.new_port()
        with neutron.journal(process) as served:
            ok(request(user, port))
        sql = served[-1]["sql"]
        # Whether Neutron writes a timestamp or a quota row depends on the moment.
        return len([each for each in sql if not re.search("^UPDATE standardatt|quota", each)])

    sides = [(admin, "neutron"), (stock, "stock")]
    extra = {
        name: statements(admin, "neutron", request) - statements(stock, "stock", request)
        for name, request in requests.items()
    }
    allowed = {"list": 0, "show": 0, "rename": 0, "update": 1, "delete": 1, "network": 0}
    assert all(extra[name] <= allowed[name] for name in requests), extra
    assert extra["delete"] == 1, "the count must see the guard's own query"
    with neutron.options(path_protection="enforce"):
        for name, more in {"list": 0, "show": 0, "rename": 0, "network": 1}.items():
            ours, theirs = (statements(*side, requests[name]) for side in sides)
            assert ours - theirs == more, name


@pytest.mark.full
def test_the_guards_query_uses_only_keys(locked, admin, neutron, cloud):
    with neutron.journal() as served:
        admin.delete_port(locked.port)
    guard = next(sql for sql in served[-1]["sql"] if "coalesce" in sql)
    values = {"id": repr(locked.port), "next": repr(locked.id)}
    values = collections.defaultdict(lambda: 1, values)

    with cloud.database("neutron").connect() as connection:
        plan = connection.exec_driver_sql(f"EXPLAIN {guard % values}").mappings().all()

    assert [row["table"] for row in plan if row["table"]]
    assert {row["type"] for row in plan} <= {"const", "eq_ref", "ref", None}, plan
