"""Keep Neutron's locks equal to Nova's: at once on a hint, and by a periodic pass."""

from __future__ import annotations

import queue
import threading
import time
from typing import NoReturn

from oslo_config import cfg
from oslo_log import log

from nova_port_lock import api
from nova_port_lock.compute import conf as options
from nova_port_lock.compute.converge import converge
from nova_port_lock.network.client import Neutron
from nova_port_lock.network.errors import NeutronError
from nova_port_lock.sync import listener
from nova_port_lock.sync.cells import ApiDatabaseError, Cells
from nova_port_lock.sync.errors import UsageError
from nova_port_lock.sync.metrics import MetricsFile
from nova_port_lock.sync.repair import Repair
from nova_port_lock.sync.report import Action, Change, SyncStatus

LOG = log.getLogger(__name__)

# After a failure, the next full pass comes this soon.
_RETRY_INTERVAL = 5
_MAX_RETRY_INTERVAL = 60
_STOP_TIMEOUT = 5
_EXPECTED = (NeutronError, ApiDatabaseError, UsageError)


def _log_change(change: Change) -> None:
    LOG.info("Port lock of server %s: %s", change.server, change.action.value)


def _listen_to_new_cells(buses: listener.Listener) -> None:
    try:
        buses.listen_to_new_buses()
    except Exception as error:
        # Only its type: the words of an error in a bus's URL would quote the password.
        LOG.warning("Could not listen to new cells (%s); trying again.", type(error).__name__)


class Watcher:
    def __init__(
        self,
        conf: cfg.ConfigOpts,
        neutron: Neutron,
        verbose: bool = False,
        metrics: MetricsFile | None = None,
    ) -> None:
        self._conf = conf
        self._metrics = metrics
        self._neutron = neutron
        self._repair = Repair(neutron)
        if verbose:
            self._repair.on_change = _log_change
        self._hints: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._hint_failed = threading.Event()

    def run(self) -> NoReturn:
        """Run until interrupted, which is safe at any point."""
        interval = self._conf.port_lock.sync_interval
        for warning in options.warnings(self._conf):
            LOG.warning("%s", warning)
        if cause := listener.why_unheard(self._conf):
            LOG.warning("%s. Until then a lock can take %d s to reach Neutron.", cause, interval)
        buses = listener.Listener(self._conf, self._hints.put)
        # In its own thread, so that a hint never waits for a long pass.
        threading.Thread(target=self._follow_hints, daemon=True).start()
        buses.listen_to_new_buses()
        try:
            self._repeat_passes(buses, interval)
        finally:
            buses.stop(_STOP_TIMEOUT)

    def _repeat_passes(self, buses: listener.Listener, interval: int) -> NoReturn:
        delay = _RETRY_INTERVAL
        while True:
            self._hint_failed.clear()
            _listen_to_new_cells(buses)
            if self._full_pass():
                delay = _RETRY_INTERVAL
                if not self._hint_failed.wait(interval):
                    continue
            time.sleep(min(delay, interval))
            delay = min(2 * delay, _MAX_RETRY_INTERVAL)

    def _full_pass(self) -> bool:
        """False if it should be tried again soon."""
        try:
            report = self._repair.run()
        except Exception as error:
            LOG.error("The full pass failed: %s", error, exc_info=not isinstance(error, _EXPECTED))
            if self._metrics:
                self._metrics.record(self._repair.report, failed=True)
            return False
        if self._metrics:
            self._metrics.record(report)
        if report.unknown:
            LOG.warning(
                "Keeping %d port locks that cover ports, though Nova has no record of their "
                "servers. Check [api_database] connection; see --release-unknown.",
                len(report.unknown),
            )
        if report.unheld:
            LOG.warning("%s", report.about_unheld)
        for message in report.errors:
            LOG.error("%s", message)
        LOG.log(
            log.INFO if report.status is SyncStatus.IN_SYNC else log.WARNING,
            "Full pass: %d locked, %d added, %d updated, %d released, %d unverified.",
            report.locked,
            *(report.counts[action] for action in Action),
            len(report.unverified),
        )
        return not report.errors

    def _follow_hints(self) -> None:
        while True:
            ids = {self._hints.get()}
            while len(ids) < api.MAX_BATCH and not self._hints.empty():
                ids.add(self._hints.get())
            try:
                cells = Cells()
                states = cells.read(ids)
                if not converge(self._neutron, cells.read, states) and not cells.errors:
                    continue
            except Exception as error:
                unexpected = not isinstance(error, _EXPECTED)
                LOG.warning("Could not follow a notification: %s", error, exc_info=unexpected)
            self._hint_failed.set()
