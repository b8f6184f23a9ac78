"""The first nova-port-lock-sync on a large cloud."""

import contextlib
import functools
import json
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import seed
from benchmarks.api_calls import QUIET_NEUTRON, QUIET_STOCK_NEUTRON, Api
from benchmarks.measure import Result, seconds
from sandbox import SandboxError
from sandbox.cloud import Cloud, running

_RUNS = 3
_SAMPLE = 40


def _watch_memory(pid: int, peaks: list[int]) -> None:
    # Not getrusage: a child's figure there starts at its parent's.
    with contextlib.suppress(OSError):
        while peak := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text()):
            peaks.append(int(peak[1]))
            time.sleep(0.1)


def _backfill(cloud: Cloud, locked: int) -> tuple[float, float]:
    """Seconds from the command's start to its exit, and its peak MiB."""
    seed.forget_locks(cloud)
    command = Path(sys.executable).with_name("nova-port-lock-sync")
    argv = [str(command), "--config-file", str(cloud.site.config("nova")), "--json"]
    peaks: list[int] = []
    start = time.perf_counter()
    with subprocess.Popen(argv, stdout=subprocess.PIPE, env=cloud.site.environment()) as sync:
        threading.Thread(target=_watch_memory, args=(sync.pid, peaks), daemon=True).start()
        report = json.loads(sync.communicate()[0])
    elapsed = time.perf_counter() - start
    if sync.returncode or report["added"] != locked:
        raise SandboxError(f"The sync should have added {locked} locks: {report}")
    return elapsed, max(peaks) / 1024


@contextlib.contextmanager
def _cloud_of(servers: int) -> Iterator[Cloud]:
    with running("full", {"neutron": QUIET_NEUTRON}) as cloud:
        # The sync reads Nova's databases, and needs none of its processes.
        cloud.stop(*cloud.names("nova"))
        seed.give_memory(cloud, 6)
        seed.grow(cloud, servers, Api(cloud).network("10.4.0.0/16"))
        yield cloud


def backfill(servers: int) -> Iterator[Result]:
    locked = servers // seed.LOCKED_ONE_IN
    with (
        _cloud_of(servers) as cloud,
        _cloud_of(10 * servers) as tenfold,
        cloud.extra_api("neutron-stock", "neutron", QUIET_STOCK_NEUTRON) as stock,
    ):
        api = Api(cloud)
        sample = iter(seed.ports_of_locked_servers(cloud, (_RUNS + 1) * _SAMPLE))

        def update_some_ports() -> list[float]:
            put = functools.partial(api.http.put, json={"port": {"description": "locked"}})
            urls = [f"{stock}/v2.0/ports/{next(sample)}" for _ in range(_SAMPLE)]
            return [seconds(functools.partial(put, url)) for url in urls]

        update_some_ports()
        updates, small, large = [], [], []
        for _ in range(_RUNS):
            updates += update_some_ports()
            small.append(_backfill(cloud, locked))
            large.append(_backfill(tenfold, 10 * locked))

    script = statistics.median(updates) * locked * seed.PORTS_PER_SERVER
    elapsed, memory = map(statistics.median, zip(*small))
    yield Result(f"backfill {locked:,} among {servers:,}", elapsed, script, "s", 1 / 500)
    large_elapsed, large_memory = map(statistics.median, zip(*large))
    yield Result("ten times the size, time", large_elapsed, elapsed, "s", 11)
    yield Result("ten times the size, peak memory", large_memory, memory, "MiB", 1.5)
