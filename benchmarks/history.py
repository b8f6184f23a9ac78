"""What a page of events or waivers costs once there are very many."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Iterator, Mapping

from benchmarks import path, seed
from benchmarks.api_calls import Api
from benchmarks.measure import Result, Samples, Trial
from sandbox import SandboxError
from sandbox.cloud import Cloud

_FEW, _ENDED = 1000, 100_000
# With a page of 1,000, Neutron's work on each item would hide the database's.
_PAGE = 100


def _first_pages(
    cloud: Cloud, table: str, count: int, rounds: int, queries: Mapping[str, tuple[Api, str]]
) -> Iterator[Result]:
    """Beside the table lies TABLE_other, with the few. Before each request one takes its place."""
    in_place = ["many"]

    def trial(size: str, api: Api, query: str) -> Trial:
        def get() -> None:
            url = f"{api.neutron}/{table.replace('_', '-')}?limit={_PAGE}&{query}"
            if (found := len(api.http.get(url).json()[table])) != _PAGE:
                raise SandboxError(f"{url} gave {found} items.")

        def prepare() -> Callable[[], object]:
            if size != in_place[0]:
                seed.swap_with_other(cloud, table)
                in_place[0] = size
            return get

        return prepare

    for what, (api, query) in queries.items():
        samples = Samples(warm_up=1)
        samples.take({size: trial(size, api, query) for size in ("many", "few")}, rounds)
        yield samples.result(f"{what}, among {count:,} against {_FEW:,}", "many", "few", 2)
    seed.drop_other(cloud, table)


def _days_ago(days: int) -> str:
    return f"{datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(days):%Y-%m-%d}"


def events(cloud: Cloud, count: int, rounds: int) -> Iterator[Result]:
    """The few are the oldest, and match every filter. Half of the rest are the tenant's too."""
    alice, admin = Api(cloud, "alice"), Api(cloud)
    project, network = str(alice.http.get_project_id()), alice.network("10.17.0.0/24")
    port = path.locked_port(cloud, alice, network)
    server = alice.http.get(f"{alice.neutron}/ports/{port}").json()["port"]["device_id"]
    seed.forget_events(cloud)
    seed.add_old_events(cloud, _FEW, project, server, port)
    seed.copy_to_other(cloud, "port_lock_events")
    seed.add_events(cloud, count - _FEW, project)
    filters = {
        "none": "",
        "server": f"server={server}",
        "resource": f"resource={port}",
        "resource_id": f"resource_id={port}",
        "user_id": "user_id=former",
        "outcome": "outcome=exempt",
        "since": f"since={_days_ago(89)}",
    }
    queries = {
        f"{who} first page of events, by {name}": (api, query)
        for who, api in (("a tenant's", alice), ("an admin's", admin))
        for name, query in filters.items()
    }
    yield from _first_pages(cloud, "port_lock_events", count, rounds, queries)


def ended_waivers(cloud: Cloud, rounds: int) -> Iterator[Result]:
    alice = Api(cloud, "alice")
    project = str(alice.http.get_project_id())
    seed.forget_waivers(cloud)
    seed.add_waivers(cloud, _ENDED, 0, project, ["gone"])
    seed.copy_to_other(cloud, "port_lock_waivers", f"ORDER BY created_at DESC LIMIT {_FEW}")
    filters = {
        "as listed": "",
        "newest first": "sort_key=created_at&sort_dir=desc",
        "by their end": "sort_key=expires_at&sort_dir=desc",
        "created after": f"created_after={_days_ago(1)}",
    }
    queries = {
        f"a page of ended waivers, {name}": (alice, f"ended=true&{query}")
        for name, query in filters.items()
    }
    yield from _first_pages(cloud, "port_lock_waivers", _ENDED, rounds, queries)
    seed.forget_waivers(cloud)
