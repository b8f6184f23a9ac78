"""What Nova as a whole says about servers, and how sure it is."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
from collections.abc import Callable, Collection, Iterator
from typing import Any

import sqlalchemy as sa
from more_itertools import sliced
from nova import context as nova_context
from nova.objects.cell_mapping import CellMapping
from oslo_db import exception as db_exception

from nova_port_lock.api import Lock
from nova_port_lock.compute import database, servers
from nova_port_lock.compute.converge import States
from nova_port_lock.sync.errors import UsageError
from nova_port_lock.text import printable

# Nova has no index on `locked`, so a page is a range of row ids. That bounds
# each query, however few servers are locked.
_ROWS_PER_PAGE = 10_000
_DATABASE_TIMEOUT = 60
_DATABASE_ERRORS = (db_exception.DBError, sa.exc.SQLAlchemyError)

_mapping = database.instance_mappings.c
_request = database.build_requests.c


class ApiDatabaseError(Exception):
    """Nova's API database failed, so nothing can be proved."""


def _cause(error: Exception) -> str:
    """The driver's own words, without the statement that SQLAlchemy appends."""
    return printable(str(error).partition("\n")[0])


@contextlib.contextmanager
def _api_database() -> Iterator[None]:
    try:
        yield
    except _DATABASE_ERRORS as error:
        raise ApiDatabaseError(
            f"Can't read Nova's API database; check [api_database] connection: {_cause(error)}"
        ) from error


def _with_timeout(connection: str) -> str:
    """A cell that hangs must fail like one that is down."""
    url = sa.engine.make_url(connection)
    if url.get_backend_name() in ("mysql", "mariadb") and "read_timeout" not in url.query:
        url = url.update_query_dict({"read_timeout": str(_DATABASE_TIMEOUT)})
    return url.render_as_string(hide_password=False)


@dataclasses.dataclass
class Cell:
    mapping: CellMapping
    # Set by the first failure. The cell is left alone for the rest of the pass.
    error: str | None = None

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """Note a database error, and go on after the block."""
        try:
            yield
        except _DATABASE_ERRORS as error:
            name = f"{self.mapping.name or 'unnamed'} ({self.mapping.uuid})"
            self.error = f"Can't read cell {name}: {_cause(error)}"

    def context(self) -> nova_context.RequestContext:
        mapping = self.mapping.obj_clone()
        mapping.database_connection = _with_timeout(mapping.database_connection)
        # We make no RPC calls.
        mapping.transport_url = "none:///"
        context = nova_context.get_admin_context()
        nova_context.set_target_cell(context, mapping)
        return context

    def read(self, ids: Collection[str]) -> States:
        if ids and not self.error:
            with self.attempt():
                return servers.read(self.context(), ids, hidden_too=True)
        return {}

    def attached_ports(self, ids: Collection[str]) -> set[tuple[str, str]]:
        if ids and not self.error:
            with self.attempt():
                return servers.attached_ports(self.context(), ids)
        return set()

    def scan(self) -> Iterator[tuple[list[Lock], float]]:
        """Pages of the locked servers, each with the share of the cell read so far."""
        with self.attempt():
            context = self.context()
            ids = servers.id_range(context)
            for page in sliced(ids, _ROWS_PER_PAGE):
                yield servers.locked_among(context, page), (page.stop - ids.start) / len(ids)


class Cells:
    """Nova's cells, for the length of one pass."""

    def __init__(self, gone_among: Callable[[set[str]], set[str]] = lambda ids: set()) -> None:
        """`gone_among` gets servers of which Nova has no record, and returns those that are gone.

        Nova alone can't tell: a wrong or restored database has no record of live servers.
        """
        self._gone_among = gone_among
        with _api_database():
            mappings = database.cell_mappings()
        if not mappings:
            raise UsageError("Nova's API database lists no cells. Check [api_database] connection.")
        self._cells = {mapping.id: Cell(mapping) for mapping in mappings}

    def __iter__(self) -> Iterator[Cell]:
        return iter(self._cells.values())

    @property
    def errors(self) -> list[str]:
        return [cell.error for cell in self if cell.error]

    def get(self, uuid: str) -> Cell:
        for cell in self:
            if cell.mapping.uuid == uuid:
                return cell
        raise UsageError(f"There is no cell {uuid}. List them: nova-manage cell_v2 list_cells")

    def mapped_to(self, cell: Cell, ids: Collection[str]) -> list[str]:
        rows = self._mappings(ids)
        return [row.instance_uuid for row in rows if row.cell_id == cell.mapping.id]

    def is_mapped(self, server_id: str) -> bool:
        return bool(self._mappings([server_id]))

    def read(self, ids: Collection[str]) -> States:
        """The state of each server about which there is proof."""
        mappings = self._mappings(ids)
        by_cell = collections.defaultdict(list)
        for row in mappings:
            by_cell[row.cell_id].append(row.instance_uuid)
        states: dict[str, Lock | None] = {}
        for cell_id, cell in self._cells.items():
            states.update(cell.read(by_cell[cell_id]))
        # A server that Nova still maps is on its way in, or between cells, or in
        # a cell that is down or newer than this pass. None of that is proof.
        expected = {row.instance_uuid for row in mappings if not row.queued_for_delete}
        return states | self._search(set(ids) - states.keys() - expected)

    def _search(self, ids: set[str]) -> dict[str, Lock | None]:
        """Look in every cell."""
        if not ids:
            return {}
        query = sa.select(_request.instance_uuid).where(_request.instance_uuid.in_(ids))
        ids = ids - {row.instance_uuid for row in self._select(query)}
        copies = [state for cell in self for state in cell.read(ids).items()]
        # Any locked copy keeps the lock, and only all cells together release it.
        locked = {server_id: lock for server_id, lock in copies if lock}
        if self.errors:
            return {**locked}
        recorded = {server_id for server_id, _ in copies}
        return {**dict.fromkeys(recorded | self._gone_among(ids - recorded)), **locked}

    def _mappings(self, ids: Collection[str]) -> list[sa.Row[Any]]:
        query = sa.select(_mapping.instance_uuid, _mapping.cell_id, _mapping.queued_for_delete)
        return self._select(query.where(_mapping.instance_uuid.in_(list(ids))))

    def _select(self, query: sa.Executable) -> list[sa.Row[Any]]:
        context = nova_context.get_admin_context()
        with _api_database(), database.api_connection(context) as connection:
            return list(connection.execute(query))
