"""What a user's request costs, against a stock API process on the same databases."""

from __future__ import annotations

import contextlib
import functools
import itertools
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.measure import Result, Samples, Trial
from sandbox import SandboxError, config, seed
from sandbox.cloud import Cloud
from sandbox.config import Config

# Two processes of one kind can differ by a few percent, so each side gets several.
_PAIRS = 4
_HEADERS = {"OpenStack-API-Version": "compute 2.90"}
# Nova would spend minutes refreshing its cache of the benchmark's ports, and
# take a core from what is being timed.
QUIET_NEUTRON = {"DEFAULT": {"notify_nova_on_port_data_changes": False}}
QUIET_STOCK_NEUTRON = config.merge(QUIET_NEUTRON, config.STOCK_NEUTRON)


class Api:
    def __init__(self, cloud: Cloud, user: str = "admin") -> None:
        self._cloud = cloud
        self.http = seed.log_in(cloud.site, user)
        self.neutron = cloud.site.url("neutron") + "/v2.0"

    def create(self, kind: str, **fields: object) -> str:
        url = f"{self.neutron}/{kind.replace('_', '-')}s"
        return str(self.http.post(url, json={kind: fields}).json()[kind]["id"])

    def expecting(self, status: int, method: str, url: str, **options: Any) -> Trial:
        """The trial of a request that must get this status."""

        def send() -> None:
            answer = self.http.request(url, method, raise_exc=False, **options)
            if answer.status_code != status:
                raise SandboxError(f"{url} answered {answer.status_code}: {answer.text}")

        return lambda: send

    def network(self, cidr: str) -> str:
        network = self.create("network")
        self.create("subnet", network_id=network, cidr=cidr, ip_version=4)
        return network

    def ports(self, bodies: list[dict[str, Any]]) -> list[str]:
        made = self.http.post(f"{self.neutron}/ports", json={"ports": bodies}).json()["ports"]
        return [port["id"] for port in made]

    def boot(self, network: str, ports: int, **fields: object) -> str:
        site = self._cloud.site
        image = self.http.get(site.url("glance") + "/v2/images").json()["images"][0]["id"]
        body = {"name": "vm", "flavorRef": "small", "imageRef": image, **fields}
        body["networks"] = [{"uuid": network}] * ports
        servers = site.url("nova-api") + "/v2.1/servers"
        server = self.http.post(servers, json={"server": body}).json()["server"]["id"]
        while (
            status := self.http.get(f"{servers}/{server}").json()["server"]["status"]
        ) == "BUILD":
            time.sleep(0.5)
        if status != "ACTIVE":
            raise SandboxError(f"Server {server} is {status}.")
        return str(server)


def pairs(
    cloud: Cloud, project: str, ours: Config, baseline: Config, python: Path | None = None
) -> Iterator[dict[str, str]]:
    """New API processes, a pair at a time: the URL of each side. `python` is the baseline's."""
    sides = [("ours", ours, None), ("baseline", baseline, python)]
    for _ in range(_PAIRS):
        with contextlib.ExitStack() as running:
            yield {
                side: running.enter_context(
                    cloud.extra_api(f"{project}-{side}", project, settings, at)
                )
                for side, settings, at in sides
            }
        sides.reverse()


def locking(cloud: Cloud, rounds: int) -> Iterator[Result]:
    api = Api(cloud)
    network = api.network("10.1.0.0/24")
    one, many = api.boot(network, 1), api.boot(network, 32)

    lock, unlock = {"lock": {"locked_reason": "benchmark"}}, {"unlock": None}

    def after(before: object, timed: object, url: str, server: str) -> Callable[[], object]:
        post = functools.partial(
            api.http.post, f"{url}/v2.1/servers/{server}/action", headers=_HEADERS
        )
        post(json=before)
        return lambda: post(json=timed)

    kinds = [
        ("one", unlock, lock, one),
        ("many", unlock, lock, many),
        ("unlock", lock, unlock, one),
    ]
    samples = Samples()
    for urls in pairs(cloud, "nova", {}, config.STOCK_NOVA):
        trials: dict[str, Trial] = {
            f"{side} {kind}": functools.partial(after, before, timed, url, server)
            for side, url in urls.items()
            for kind, before, timed, server in kinds
        }
        samples.take(trials, rounds)
    yield samples.result("server lock", "ours one", "baseline one", 1.2)
    yield samples.result("server unlock", "ours unlock", "baseline unlock", 1.3)
    growth = samples.result(
        "server lock on stock, 32 ports against 1", "baseline many", "baseline one"
    )
    yield growth
    limit = 1.05 * growth.measured / growth.baseline
    yield samples.result("the same with our hooks", "ours many", "ours one", limit)
    for server in (one, many):
        after(lock, unlock, cloud.site.url("nova-api"), server)()


def ports(cloud: Cloud, rounds: int) -> Iterator[Result]:
    api = Api(cloud)
    listed, scratch = api.network("10.2.0.0/16"), api.network("10.3.0.0/16")
    # Half of the listed ports belong to a locked server.
    server = api.boot(scratch, 1)
    attached = {"network_id": listed, "device_id": server, "device_owner": "compute:nova"}
    for _ in range(10):
        api.ports([attached, {"network_id": listed}] * 50)
    action = f"{cloud.site.url('nova-api')}/v2.1/servers/{server}/action"
    api.http.post(action, json={"lock": None})

    def listing(url: str) -> Trial:
        return lambda: lambda: api.http.get(f"{url}/v2.0/ports?network_id={listed}")

    def updating(url: str) -> Trial:
        (port,) = api.ports([{"network_id": scratch}])
        # Not the name: the guard would let that pass without a query.
        bodies = itertools.cycle([{"port": {"admin_state_up": up}} for up in (False, True)])
        return lambda: lambda: api.http.put(f"{url}/v2.0/ports/{port}", json=next(bodies))

    def deleting(url: str) -> Trial:
        def trial() -> Callable[[], object]:
            (port,) = api.ports([{"network_id": scratch}])
            return lambda: api.http.delete(f"{url}/v2.0/ports/{port}")

        return trial

    requests = [
        ("list 1,000 ports", listing, rounds // 4, Samples()),
        ("update a port", updating, rounds, Samples()),
        ("delete a port", deleting, rounds, Samples()),
    ]
    for urls in pairs(cloud, "neutron", QUIET_NEUTRON, QUIET_STOCK_NEUTRON):
        for _, trial, count, samples in requests:
            samples.take({side: trial(url) for side, url in urls.items()}, count)
    for what, _, _, samples in requests:
        yield samples.result(what, "ours", "baseline", 1.05)
    api.http.post(action, json={"unlock": None})
