"""nova-port-lock-status hosts when many hosts are silent: one time-out, not one for each."""

import json
import subprocess
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sa

from benchmarks.measure import Result, compare, seconds
from sandbox import SandboxError
from sandbox.cloud import Cloud

_SILENT = 300
_RUNS = 3
_ADD = sa.text(
    "INSERT INTO services (uuid, host, `binary`, topic, report_count, deleted)"
    " VALUES (:uuid, :host, 'nova-compute', 'compute', 0, 0)"
)
_REMOVE = sa.text("DELETE FROM services WHERE host LIKE 'silent-%'")


def _survey(cloud: Cloud, silent: int) -> None:
    program = Path(sys.executable).with_name("nova-port-lock-status")
    argv = [str(program), "hosts", "--json", "--config-file", str(cloud.site.config("nova"))]
    result = subprocess.run(argv, env=cloud.site.environment(), capture_output=True, text=True)
    statuses = [host["status"] for host in json.loads(result.stdout)["hosts"]]
    if statuses.count("no_answer") != silent or "hooks" not in statuses:
        raise SandboxError(f"Expected {silent} silent hosts among some that answer: {result}")


def _seconds_with(cloud: Cloud, silent: int) -> float:
    """Computes that Nova has on record, and that don't run."""
    database = cloud.database("nova_cell1")
    rows = [{"uuid": str(uuid.uuid4()), "host": f"silent-{n}"} for n in range(silent)]
    with database.begin() as connection:
        connection.execute(_ADD, rows)
    try:
        return seconds(lambda: _survey(cloud, silent))
    finally:
        with database.begin() as connection:
            connection.execute(_REMOVE)


def silent_hosts(cloud: Cloud) -> Iterator[Result]:
    many, one = zip(
        *((_seconds_with(cloud, _SILENT), _seconds_with(cloud, 1)) for _ in range(_RUNS))
    )
    yield compare(f"hosts with {_SILENT} silent hosts, against one", many, one, "s", 1.2)
