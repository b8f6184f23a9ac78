"""What a refusal and a question cost, beside 10,000 locked ports."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from benchmarks import path, seed
from benchmarks.api_calls import QUIET_NEUTRON, Api
from benchmarks.measure import Result, Samples, Trial
from sandbox.cloud import Cloud

_RULES = 500


def in_a_crowd(cloud: Cloud, rounds: int) -> Iterator[Result]:
    admin, stranger, project = Api(cloud), Api(cloud, "bob"), "crowded"
    crowd = path.Crowded(cloud, admin, 3, project, project)
    office = {"addresses": ["192.0.2.0/24"]}
    addresses = admin.create("address_group", name="office", project_id=project, **office)
    seed.add_rules(cloud, _RULES, 3, project, crowd.group, addresses)

    with cloud.extra_api("crowded", "neutron", QUIET_NEUTRON) as url:

        def request(api: Api, method: str, route: str, status: int, **options: Any) -> Trial:
            return api.expecting(status, method, f"{url}/v2.0/{route}", **options)

        def filtered(count: int) -> Trial:
            query = {"router_id": [crowd.router] * count}
            return request(stranger, "GET", "port-locks", 200, params=query)

        disable = {"router": {"admin_state_up": False}}
        shrink = f"address-groups/{addresses}/remove_addresses"
        quick, slow = Samples(), Samples(warm_up=1)
        trials = {
            "group": request(admin, "PUT", shrink, 409, json=office),
            "router": request(admin, "PUT", f"routers/{crowd.router}", 409, json=disable),
            "many": filtered(800),
            "one": filtered(1),
        }
        quick.take(trials, 4 * rounds)
        lists = {
            "depends": request(admin, "GET", f"port-locks?depends_on={crowd.network}", 200),
            "ports": request(admin, "GET", f"ports?network_id={crowd.network}", 200),
        }
        slow.take(lists, rounds)
    yield quick.result(
        f"refuse a group that {_RULES} rules name, against a router", "group", "router", 2
    )
    yield quick.result("a stranger's 800 repeats of a router_id, against one", "many", "one")
    yield slow.result("depends_on a network, against listing its ports", "depends", "ports", 1)
