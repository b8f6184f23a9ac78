"""nova-port-lock-sync on a large cloud: the backfill, and the passes that follow it."""

from __future__ import annotations

import contextlib
import functools
import itertools
import json
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks import seed
from benchmarks.api_calls import QUIET_NEUTRON, QUIET_STOCK_NEUTRON, Api
from benchmarks.measure import Result, compare, seconds
from sandbox import SandboxError
from sandbox.cloud import Cloud, running

_RUNS = 7
_TENFOLD_RUNS = 3
_SAMPLE = 30


class _Cost(NamedTuple):
    seconds: float
    # Of Neutron's processor time.
    neutron_ms: float
    peak_mib: float = 0


# The three passes, by name.
_Passes = dict[str, _Cost]


class _Run(NamedTuple):
    spare_port_update: _Cost
    server_port_update: _Cost
    passes: _Passes


def _processor_ms(cloud: Cloud, name: str) -> float:
    times = psutil.Process(cloud.processes[name].pid).cpu_times()
    return float(1000 * (times.user + times.system))


def _watch_memory(pid: int, peaks: list[int]) -> None:
    # Not getrusage: a child's figure there starts at its parent's.
    with contextlib.suppress(OSError):
        while peak := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text()):
            peaks.append(int(peak[1]))
            time.sleep(0.05)


def _sync(cloud: Cloud, added: int = 0, released: int = 0) -> _Cost:
    """The whole command, from its start to its exit. It must make just these changes."""
    command = Path(sys.executable).with_name("nova-port-lock-sync")
    argv = [str(command), "--config-file", str(cloud.site.config("nova")), "--json"]
    peaks: list[int] = []
    used, start = _processor_ms(cloud, "neutron"), time.perf_counter()
    with subprocess.Popen(argv, stdout=subprocess.PIPE, env=cloud.site.environment()) as sync:
        threading.Thread(target=_watch_memory, args=(sync.pid, peaks), daemon=True).start()
        report = json.loads(sync.communicate()[0])
    elapsed = time.perf_counter() - start
    changes = report["added"], report["updated"], report["released"]
    if sync.returncode or changes != (added, 0, released):
        raise SandboxError(f"The sync should have added {added} and released {released}: {report}")
    return _Cost(elapsed, _processor_ms(cloud, "neutron") - used, max(peaks) / 1024)


def _three_passes(cloud: Cloud, servers: int) -> _Passes:
    locked = servers // seed.LOCKED_ONE_IN
    seed.forget_locks(cloud)
    costs = {"backfill": _sync(cloud, added=locked), "no drift": _sync(cloud)}
    with seed.a_tenth_unlocked(cloud, servers) as unlocked:
        costs["a tenth to release"] = _sync(cloud, released=unlocked)
    return costs


def _port_update(cloud: Cloud, api: Api, ports: list[str], changes: list[Any]) -> _Cost:
    """One update on stock Neutron, from making each change to each port."""
    url = cloud.site.url("neutron-stock") + "/v2.0/ports"
    used = _processor_ms(cloud, "neutron-stock")
    times = [
        seconds(functools.partial(api.http.put, f"{url}/{port}", json={"port": change}))
        for port, change in itertools.product(ports, changes)
    ]
    used = _processor_ms(cloud, "neutron-stock") - used
    return _Cost(statistics.median(times), used / len(times))


@contextlib.contextmanager
def _cloud_of(servers: int) -> Iterator[Cloud]:
    with running("full", {"neutron": QUIET_NEUTRON}) as cloud:
        # The sync reads Nova's databases, and needs none of its processes.
        cloud.stop(*cloud.names("nova"))
        seed.give_memory(cloud, 6)
        seed.grow(cloud, servers, Api(cloud).network("10.4.0.0/16"))
        yield cloud


def backfill(servers: int) -> Iterator[Result]:
    with (
        _cloud_of(servers) as cloud,
        cloud.extra_api("neutron-stock", "neutron", QUIET_STOCK_NEUTRON),
    ):
        api = Api(cloud)
        spare = api.ports([{"network_id": api.network("10.3.0.0/24")}] * (_SAMPLE // 2))
        of_servers = iter(seed.ports_of_locked_servers(cloud, (1 + _RUNS) * _SAMPLE))
        toggle, mark = [{"admin_state_up": up} for up in (False, True)], [{"description": "locked"}]
        runs = [
            _Run(
                _port_update(cloud, api, spare, toggle),
                _port_update(cloud, api, list(itertools.islice(of_servers, _SAMPLE)), mark),
                _three_passes(cloud, servers),
            )
            for _ in range(1 + _RUNS)
        ]
    # The first run only warms up.
    yield from _against_port_updates(runs[1:], servers)


def _against_port_updates(runs: list[_Run], servers: int) -> Iterator[Result]:
    locked = servers // seed.LOCKED_ONE_IN
    ports = locked * seed.PORTS_PER_SERVER
    elapsed = [run.passes["backfill"].seconds for run in runs]
    yield compare(
        f"backfill {locked:,} among {servers:,}, against updating their ports",
        elapsed,
        [ports * run.server_port_update.seconds for run in runs],
        "s",
        1 / 1000,
    )
    yield compare(
        "the same, against as many updates of a spare port",
        elapsed,
        [ports * run.spare_port_update.seconds for run in runs],
        "s",
    )
    for name, limit in (("no drift", 4), ("a tenth to release", 12)):
        yield compare(
            f"{name}: Neutron's processor time, against the cheaper update's",
            [run.passes[name].neutron_ms for run in runs],
            [
                min(run.spare_port_update.neutron_ms, run.server_port_update.neutron_ms)
                for run in runs
            ],
            "ms",
            limit,
        )


def tenfold(servers: int) -> Iterator[Result]:
    with _cloud_of(servers) as cloud, _cloud_of(10 * servers) as larger:
        _warm_up, *runs = [
            (_three_passes(larger, 10 * servers), _three_passes(cloud, servers))
            for _ in range(1 + _TENFOLD_RUNS)
        ]
    for name in runs[0][0]:
        large, small = zip(*((of_large[name], of_small[name]) for of_large, of_small in runs))
        what = f"{name} at ten times the size"
        times = [[cost.seconds for cost in size] for size in (large, small)]
        yield compare(f"{what}, time", times[0], times[1], "s", 11)
        peaks = [[cost.peak_mib for cost in size] for size in (large, small)]
        yield compare(f"{what}, peak memory", peaks[0], peaks[1], "MiB", 1.5)
