"""Two shapes of real projects, whose cost is counted in queries and in the rows that they read."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks import path, seed
from benchmarks.api_calls import QUIET_NEUTRON, Api
from benchmarks.measure import Result
from sandbox import config
from sandbox.cloud import Cloud

_ROUTES = 29
_PATH_OFF = config.merge(QUIET_NEUTRON, {"port_lock": {"path_protection": "off"}})


class _Cost(NamedTuple):
    queries: int
    rows: int


def _cost(cloud: Cloud, api: Api, router: str, process: str = "neutron") -> _Cost:
    """Of a change to the router. The least of several, as Neutron does some work by the clock."""
    journal = cloud.site.root / "control" / f"{process}.journal"
    change = path.updating(api, "router", router, "admin_state_up", False, True)
    journal.write_text("")
    for _ in range(4):
        change(cloud.site.url(process))()()
    served = [json.loads(line) for line in journal.read_text().splitlines()]
    journal.unlink()
    return min(
        _Cost(len(each["sql"]), sum(each["rows"])) for each in served if router in each["path"]
    )


def waived_nodes(cloud: Cloud, nodes: int) -> Iterator[Result]:
    """A router with locked nodes behind it, each with its own waiver, as for Kubernetes."""
    api = Api(cloud, "alice")
    project, user = str(api.http.get_project_id()), str(api.http.get_user_id())
    costs = []
    for number, count in enumerate((1, nodes // 3, nodes), 10):
        crowd = path.Crowded(cloud, api, number, project, project, count)
        seed.waive_servers(cloud, count, number, user)
        costs.append(_cost(cloud, api, crowd.router))
        seed.forget_waivers(cloud)
    one, third, whole = costs
    what = f"change a router with {nodes} waived nodes, against"
    yield Result(f"{what} one", whole.queries, one.queries, "queries", 1)
    yield Result(f"{what} {nodes // 3}", whole.rows, third.rows, "rows", nodes / (nodes // 3))


def mesh(cloud: Cloud, size: int) -> Iterator[Result]:
    """A router that no lock holds, among many on one transit subnet that route to each other."""
    api, project, number = Api(cloud), "meshed", 13
    transit = path.Routed(api, number, project)
    seed.add_mesh(
        cloud, size, _ROUTES, number, project, transit.network, transit.subnet, transit.router
    )
    with (
        cloud.extra_api("path-off", "neutron", _PATH_OFF),
        cloud.extra_api("path-on", "neutron", QUIET_NEUTRON),
    ):
        off = _cost(cloud, api, transit.router, "path-off")
        no_lock = _cost(cloud, api, transit.router, "path-on")
        path.Crowded(cloud, api, number + 1, project, project, 1)
        elsewhere = _cost(cloud, api, transit.router, "path-on")

    # A walk may read each route once, and each router's interface and subnet.
    for case, cost, most in (
        ("no lock in its project", no_lock, _Cost(off.queries + 1, off.rows + 1)),
        ("a lock elsewhere in its project", elsewhere, _Cost(0, off.rows + size * (_ROUTES + 2))),
    ):
        what = f"change a free router among {size}, with {case}, against the path off"
        limit = most.queries / off.queries or None
        yield Result(what, cost.queries, off.queries, "queries", limit)
        yield Result(what, cost.rows, off.rows, "rows", most.rows / off.rows)
