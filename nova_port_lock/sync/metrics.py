"""The result of the latest pass, as a file for node_exporter's textfile collector."""

from __future__ import annotations

import os
import time
from pathlib import Path

import prometheus_client
from oslo_log import log
from prometheus_client import parser

from nova_port_lock.sync.errors import UsageError
from nova_port_lock.sync.report import Action, Report

LOG = log.getLogger(__name__)

_PREFIX = "nova_port_lock"
_LAST_COMPLETE = "last_complete_pass_timestamp_seconds"


class MetricsFile:
    def __init__(self, path: str) -> None:
        self._path = Path(path)
        if self._path.is_dir() or not os.access(self._path.parent, os.W_OK | os.X_OK):
            raise UsageError(f"--metrics-file must name a file in a writable folder, not {path}.")
        self._last_complete = self._read_last_complete()

    def _read_last_complete(self) -> float:
        """From cron, each run is a new process, and a failed one must not lose this time."""
        try:
            families = list(parser.text_string_to_metric_families(self._path.read_text()))
        except FileNotFoundError:
            return 0
        except (OSError, ValueError) as error:
            raise UsageError(f"{self._path} is not a metrics file that we can read.") from error
        times = [f.samples[0].value for f in families if f.name == f"{_PREFIX}_{_LAST_COMPLETE}"]
        if families and not times:
            raise UsageError(f"{self._path} holds other metrics. Give ours a file of its own.")
        return times[0] if times else 0

    def record(self, report: Report, failed: bool = False) -> None:
        """`failed` says that the pass ended in an error that the report doesn't list."""
        errors = len(report.errors) + failed
        if not errors and not report.limit_reached:
            self._last_complete = time.time()
        registry = prometheus_client.CollectorRegistry()

        def gauge(name: str, text: str, *labels: str) -> prometheus_client.Gauge:
            return prometheus_client.Gauge(name, text, labels, _PREFIX, registry=registry)

        gauge(_LAST_COMPLETE, "When a pass last read all of Nova and Neutron, or 0").set(
            self._last_complete
        )
        gauge("locked_servers", "Locked servers that the latest pass saw").set(report.locked)
        gauge("unverified_locks", "Locks that it kept without proof").set(len(report.unverified))
        gauge("unheld_ports", "Ports outside their locked server's project").set(len(report.unheld))
        gauge("errors", "Errors in the latest pass").set(errors)
        changes = gauge("changes", "Locks that the latest pass changed", "kind")
        for action in Action:
            changes.labels(action.value).set(report.counts[action])
        try:
            # It writes beside the file and renames, so a reader never sees half of it.
            prometheus_client.write_to_textfile(str(self._path), registry)
        except OSError as error:
            # The locks matter more. The file's age raises the alarm.
            LOG.error("Could not write the metrics file: %s", error)
