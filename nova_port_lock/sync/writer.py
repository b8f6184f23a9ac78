"""Write the changes that a pass found, and tell which of them Neutron has confirmed."""

from __future__ import annotations

import collections
import dataclasses
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Optional

from nova_port_lock.api import Lock
from nova_port_lock.compute.converge import Reader, converge
from nova_port_lock.network.client import Neutron
from nova_port_lock.sync.report import Change, Report

# Each change, with the state in Nova that calls for it.
Batch = Mapping[Change, Optional[Lock]]

# Neutron stores one batch while we check the other against Nova.
_BATCHES_AT_ONCE = 2
# How long an interrupt waits for the writes under way. Less than Docker gives a container.
_GRACE_SECONDS = 5


class _Write(threading.Thread):
    def __init__(self, neutron: Neutron, read_nova: Reader, batch: Batch) -> None:
        # Not an executor, whose threads are joined at exit: Ctrl-C would wait for a hung Neutron.
        super().__init__(daemon=True)
        self._neutron = neutron
        self._read_nova = read_nova
        self.batch = batch
        self.confirmed: set[str] = set()
        self.unsettled: set[str] = set()
        self.error: Exception | None = None
        # Not join(): once that is interrupted, Python takes the thread for ended.
        self.done = threading.Event()

    def run(self) -> None:
        wanted = {change.server: state for change, state in self.batch.items()}
        try:
            self.unsettled = converge(self._neutron, self._read_nova, wanted, self.confirmed)
            self.confirmed = wanted.keys() - self.unsettled
        except Exception as error:
            self.error = error
        finally:
            self.done.set()


@dataclasses.dataclass
class Writer:
    """`on_change` runs in the caller's thread, in the order of the batches."""

    neutron: Neutron
    read_nova: Reader
    on_change: Callable[[Change], None]
    report: Report

    def write(self, batches: Iterable[Batch]) -> None:
        """Stop at the first error, and raise it. Confirmed writes are told even then."""
        running: collections.deque[_Write] = collections.deque()
        try:
            for batch in batches:
                if len(running) == _BATCHES_AT_ONCE:
                    self._finish_oldest(running)
                write = _Write(self.neutron, self.read_nova, batch)
                self.report.unconfirmed.update(change.server for change in batch)
                write.start()
                running.append(write)
            while running:
                self._finish_oldest(running)
        except KeyboardInterrupt:
            deadline = time.monotonic() + _GRACE_SECONDS
            for write in running:
                write.done.wait(deadline - time.monotonic())
            raise
        except Exception:
            # A write that is under way still has to check Nova.
            for write in running:
                write.done.wait()
            raise
        finally:
            for write in running:
                self._tell(write)

    def _finish_oldest(self, running: collections.deque[_Write]) -> None:
        running[0].done.wait()
        write = running.popleft()
        self._tell(write)
        if write.error:
            raise write.error

    def _tell(self, write: _Write) -> None:
        self.report.unverified += sorted(write.unsettled)
        self.report.unconfirmed -= write.unsettled
        for change in write.batch:
            if change.server in write.confirmed:
                self.on_change(change)
                self.report.unconfirmed.discard(change.server)
