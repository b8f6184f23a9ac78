"""One pass: compare Nova's locks with Neutron's, and mend the differences."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Optional

from more_itertools import chunked

from nova_port_lock import api
from nova_port_lock.network.client import Neutron
from nova_port_lock.network.errors import Misconfigured, NeutronError
from nova_port_lock.sync.cells import ApiDatabaseError, Cell, Cells
from nova_port_lock.sync.errors import UsageError
from nova_port_lock.sync.report import Action, Change, Report, UnheldPort
from nova_port_lock.sync.writer import Writer

# A change, and the state in Nova that calls for it.
_Drift = tuple[Change, Optional[api.Lock]]


def _compare(server_id: str, wanted: api.Lock | None, held: int | None) -> Iterator[_Drift]:
    """`held` is the hash of Neutron's lock, if it has one."""
    if wanted is None:
        if held is not None:
            yield Change(Action.RELEASE, server_id), None
    elif held != hash(wanted):
        yield Change(Action.ADD if held is None else Action.UPDATE, server_id), wanted


@dataclasses.dataclass
class Repair:
    neutron: Neutron
    dry_run: bool = False
    max_count: int | None = None
    on_change: Callable[[Change], None] = lambda change: None
    # Gets the share of Nova's servers that has been read.
    on_progress: Callable[[float], None] = lambda share: None
    # Release a lock whose server Nova has no record of, even if it covers ports.
    release_unknown: bool = False
    # The report of the latest run, kept even if that ended in an exception.
    report: Report = dataclasses.field(init=False, default_factory=Report)

    def run(self, cell_uuid: str | None = None, server_id: str | None = None) -> Report:
        """Repair the whole cloud, one cell or one server."""
        self.report = report = Report(self.dry_run)
        try:
            cells = Cells(self._gone_among)
            only = cells.get(cell_uuid) if cell_uuid else None
            if server_id:
                drift = self._drift_of_server(cells, server_id, report)
            else:
                drift = self._drift(cells, only, report)
            try:
                self._apply(cells, drift, report)
                report.unheld = self._unheld([only] if only else cells, server_id)
            finally:
                report.errors += cells.errors
        except Misconfigured:
            raise
        except (NeutronError, ApiDatabaseError) as error:
            report.errors.append(str(error))
        return report

    def _gone_among(self, ids: set[str]) -> set[str]:
        """An archived server has no ports. One that this database doesn't know may have."""
        if self.release_unknown or not ids:
            return ids
        ports = self.neutron.ports_of(sorted(ids), locked=True)
        covering = {port["device_id"].lower() for port in ports}
        # MySQL ignores accents and trailing spaces in a device_id. If a port's is none of
        # our ids exactly, we can't tell which lock covers it, and keep them all.
        kept = covering if covering <= ids else ids
        self.report.unknown += sorted(kept)
        return ids - kept

    def _unheld(self, cells: Iterable[Cell], server_id: str | None) -> list[UnheldPort]:
        """The ports that were left behind when a server was moved to another project."""
        projects = self.neutron.with_foreign_ports()
        server_ids = [id_ for id_ in projects if server_id in (None, id_)]
        foreign = {
            UnheldPort(port["device_id"], port["id"])
            for port in self.neutron.ports_of(server_ids, locked=False)
            if port["project_id"] != projects.get(port["device_id"])
        }
        # Anyone can write a server's id on a port of their own, so Nova has to confirm it.
        attached = {pair for cell in cells for pair in cell.attached_ports(server_ids)}
        return sorted(port for port in foreign if port in attached)

    def _drift(self, cells: Cells, only: Cell | None, report: Report) -> Iterator[_Drift]:
        # A hash for each lock is all that a pass keeps in memory.
        unmatched = {lock.device_id: hash(lock) for lock in self.neutron.all_locks()}
        scanned = [only] if only else list(cells)
        for number, cell in enumerate(scanned):
            for page, share in cell.scan():
                report.locked += len(page)
                for lock in page:
                    yield from _compare(lock.device_id, lock, unmatched.pop(lock.device_id, None))
                self.on_progress((number + share) / len(scanned))
            # An empty cell has no page.
            self.on_progress((number + 1) / len(scanned))
        # That the scan didn't see a server proves nothing. Ask for each by name.
        for batch in chunked(unmatched, api.MAX_BATCH):
            ids = cells.mapped_to(only, batch) if only else batch
            yield from self._verify(cells, ids, unmatched, report)

    def _drift_of_server(self, cells: Cells, server_id: str, report: Report) -> Iterator[_Drift]:
        held = {id_: hash(lock) for id_, (lock, _) in self.neutron.find([server_id]).items()}
        if not held and not cells.is_mapped(server_id):
            raise UsageError(f"Nova has no server {server_id}, and Neutron has no lock for it.")
        yield from self._verify(cells, [server_id], held, report)

    def _verify(
        self, cells: Cells, ids: Collection[str], held: dict[str, int], report: Report
    ) -> Iterator[_Drift]:
        states = cells.read(ids)
        report.unverified += [server_id for server_id in ids if server_id not in states]
        for server_id, state in states.items():
            report.locked += state is not None
            yield from _compare(server_id, state, held.get(server_id))

    def _apply(self, cells: Cells, drift: Iterator[_Drift], report: Report) -> None:
        def count(change: Change) -> None:
            report.counts[change.action] += 1
            self.on_change(change)

        allowed = itertools.islice(drift, self.max_count)
        if self.dry_run:
            for change, _ in allowed:
                count(change)
        else:
            writer = Writer(self.neutron, cells.read, count, report)
            writer.write(map(dict, chunked(allowed, api.MAX_BATCH)))
        report.limit_reached = next(drift, None) is not None
