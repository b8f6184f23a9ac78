"""Write the changes that a pass found, and tell which of them Neutron has confirmed."""

from __future__ import annotations

import collections
import dataclasses
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Optional

from nova_port_lock.api import Lock
from nova_port_lock.compute.converge import Reader, converge
from nova_port_lock.network.client import Neutron
from nova_port_lock.sync.report import Change

# Each change, with the state in Nova that calls for it.
Batch = Mapping[Change, Optional[Lock]]

# Neutron stores one batch while we check the other against Nova.
_BATCHES_AT_ONCE = 2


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

    def run(self) -> None:
        wanted = {change.server: state for change, state in self.batch.items()}
        try:
            self.unsettled = converge(self._neutron, self._read_nova, wanted, self.confirmed)
            self.confirmed = wanted.keys() - self.unsettled
        except Exception as error:
            self.error = error


@dataclasses.dataclass
class Writer:
    """The callbacks run in the caller's thread, in the order of the batches."""

    neutron: Neutron
    read_nova: Reader
    on_change: Callable[[Change], None]
    on_unsettled: Callable[[list[str]], None]

    def write(self, batches: Iterable[Batch]) -> None:
        """Stop at the first error, and raise it. Confirmed writes are told even then."""
        running: collections.deque[_Write] = collections.deque()
        try:
            for batch in batches:
                if len(running) == _BATCHES_AT_ONCE:
                    self._finish_oldest(running)
                write = _Write(self.neutron, self.read_nova, batch)
                write.start()
                running.append(write)
            while running:
                self._finish_oldest(running)
        except Exception:
            # Unlike Ctrl-C, an error waits: a write that is under way still has to check Nova.
            for write in running:
                write.join()
            raise
        finally:
            for write in running:
                self._tell(write)

    def _finish_oldest(self, running: collections.deque[_Write]) -> None:
        running[0].join()
        write = running.popleft()
        self._tell(write)
        if write.error:
            raise write.error

    def _tell(self, write: _Write) -> None:
        self.on_unsettled(sorted(write.unsettled))
        for change in write.batch:
            if change.server in write.confirmed:
                self.on_change(change)
