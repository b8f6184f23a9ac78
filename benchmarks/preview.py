"""What it costs to ask first, and to find the locks that are weaker than they look."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import path, seed
from benchmarks.api_calls import Api
from benchmarks.measure import Result, Samples, Trial
from sandbox import SandboxError
from sandbox.cloud import Cloud

_FEW, _MANY = 200, 1000
_LOCKS, _WEAKENED, _PROJECTS = 10_000, 100, 1000


def _held_changes(cloud: Cloud, api: Api) -> list[dict[str, Any]]:
    """Of every five, two change a port, two delete a rule, and one changes a subnet or a router."""
    project, number, each = str(api.http.get_project_id()), 15, 2 * _MANY // 5
    crowd = path.Crowded(cloud, api, number, project, project, each)
    office = api.create("address_group", name="office", addresses=["192.0.2.0/24"])
    seed.add_rules(cloud, each, number, project, crowd.group, office)
    ports = seed.ids(cloud, "ports", each, network_id=crowd.network, device_owner="compute:nova")
    rules = seed.ids(cloud, "securitygrouprules", each, remote_address_group_id=office)

    def put(kind: str, id_: str, **fields: object) -> dict[str, Any]:
        return {"method": "PUT", "path": f"/{kind}s/{id_}", "body": {kind: fields}}

    changes = []
    for index, (port, rule) in enumerate(zip(ports, rules)):
        changes.append(put("port", port, admin_state_up=False))
        changes.append({"method": "DELETE", "path": f"/security-group-rules/{rule}"})
        if index % 4 == 1:
            changes.append(
                put("subnet", crowd.subnet, dns_nameservers=[f"192.0.2.{index // 4 + 1}"])
            )
        elif index % 4 == 3:
            route = {"destination": f"172.16.{index // 4}.0/24", "nexthop": f"10.{number}.0.2"}
            changes.append(put("router", crowd.router, routes=[route]))
    return changes


def against_refusals(cloud: Cloud, rounds: int) -> Iterator[Result]:
    api = Api(cloud, "alice")
    changes = _held_changes(cloud, api)

    def previewing(count: int) -> Trial:
        def ask() -> None:
            body = {"requests": changes[:count]}
            results = api.http.post(f"{api.neutron}/port-locks/preview", json=body).json()[
                "results"
            ]
            if [each["verdict"] for each in results] != ["refused"] * count:
                raise SandboxError(f"Not every change was previewed as refused: {results[:5]}")

        return lambda: ask

    def send() -> None:
        for each in changes[:_FEW]:
            api.expecting(
                409, each["method"], api.neutron + each["path"], json=each.get("body")
            )()()

    samples = Samples(warm_up=0)
    previewing(_FEW)()()
    samples.take({"few": previewing(_FEW), "many": previewing(_MANY), "real": lambda: send}, rounds)
    yield samples.result(f"preview {_FEW} held changes, against their refusals", "few", "real", 0.5)
    yield samples.result(f"preview {_MANY:,}, against {_FEW}", "many", "few", 5.5)


def weakened_locks(cloud: Cloud, rounds: int) -> Iterator[Result]:
    api, project, number = Api(cloud), "weakened", 16
    path.Crowded(cloud, api, number, project, project, _LOCKS)
    seed.waive_servers(cloud, _WEAKENED, number, "colleague")
    command = [str(Path(sys.executable).with_name("openstack")), "port", "lock", "list"]
    environment = cloud.site.environment() | cloud.client_environment("admin")

    def listing(count: int, *options: str) -> Trial:
        def run() -> None:
            argv = [*command, "--all-projects", "-f", "value", *options]
            found = len(subprocess.check_output(argv, env=environment).splitlines())
            if found != count:
                raise SandboxError(f"{' '.join(argv)} listed {found} locks, not {count}.")

        return lambda: run

    for layout in ("one project", f"{_PROJECTS:,} projects"):
        samples = Samples(warm_up=1)
        samples.take(
            {"all": listing(_LOCKS), "partial": listing(_WEAKENED, "--protection", "partial")},
            rounds,
        )
        what = f"list the {_WEAKENED} partial of {_LOCKS:,} locks in {layout}, against all"
        yield samples.result(what, "partial", "all", 2)
        seed.share_out(cloud, project, _PROJECTS)
    seed.forget_locks(cloud)
    seed.forget_waivers(cloud)
