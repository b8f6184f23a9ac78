"""Read and write the table of servers' locks."""

from __future__ import annotations

import datetime
import functools
import types
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa
from neutron_lib.context import Context
from neutron_lib.db import api as db_api
from neutron_lib.db import utils as db_utils
from oslo_db import exception as db_exception
from oslo_utils import timeutils, uuidutils
from sqlalchemy.dialects import mysql, sqlite

from nova_port_lock.api import Lock
from nova_port_lock.neutron import exceptions
from nova_port_lock.neutron.db import reads
from nova_port_lock.neutron.db.models import PortLock, locks
from nova_port_lock.neutron.db.reads import IDS, Condition, Page


class StoredLock(NamedTuple):
    id: str
    project_id: str
    locked_by: str | None
    reason: str | None
    created_at: datetime.datetime
    revision: str


_COLUMNS = tuple(locks.c[name] for name in StoredLock._fields)
_REWRITTEN = ("project_id", "locked_by", "reason", "revision")
_BY_IDS = (
    sa.select(*_COLUMNS)
    .where(locks.c.id.in_(IDS), reads.in_project(locks.c.project_id))
    .order_by(locks.c.id)
)
_MADE_EARLIER = sa.select(locks.c.id, locks.c.created_at).where(
    locks.c.id.in_(IDS), locks.c.created_at != sa.bindparam("now")
)
_AFTER = (
    sa.select(locks.c.id, locks.c.project_id, locks.c.locked_by, locks.c.reason)
    .where(locks.c.id > reads.ID)
    .order_by(locks.c.id)
)


def visible_project(context: Context) -> str | None:
    """The project to which Neutron limits this caller's reads, or None."""
    own_only = db_utils.model_query_scope_is_project(context, PortLock)
    return (context.project_id or "") if own_only else None


def among(context: Context, ids: Iterable[str], project_id: str | None = None) -> list[StoredLock]:
    """The locks of these servers. Not through the ORM, which would double an unlock's time here."""
    found = reads.rows(context, _BY_IDS, ids=set(ids), project=project_id)
    return [StoredLock(*row) for row in found]


def find(context: Context, server_id: str) -> StoredLock | None:
    return next(iter(among(context, [server_id])), None)


def get(context: Context, server_id: str) -> StoredLock:
    """The lock, if the caller may see it."""
    for lock in among(context, [server_id], visible_project(context)):
        return lock
    raise exceptions.PortLockNotFound(id=server_id)


def one_by_admin(context: Context, project_id: str | None, server_id: str | None) -> str | None:
    """A server that an admin has locked. None matches any project, or any server."""
    wanted = {"locked_by": "admin", "project_id": project_id, "id": server_id}
    query = sa.select(locks.c.id).filter_by(**{name: v for name, v in wanted.items() if v})
    return next(iter(reads.values(context, query.limit(1))), None)


def search(
    context: Context,
    conditions: Sequence[Condition],
    filters: Mapping[str, Sequence[str]],
    page: Page,
) -> list[StoredLock]:
    by_id = all(key in ("id", "device_id") for key, _ in page.sorts or ())
    if filters.keys() == {"id"} and not conditions and page == Page([("id", True)]):
        return among(context, filters["id"], visible_project(context))
    after = None
    if page.limit and page.marker and page.sorts:
        # Paging by id needs no row, so it survives the release of the marker's lock.
        row = (
            {"id": reads.comparable(page.marker)} if by_id else get(context, page.marker)._asdict()
        )
        after = types.SimpleNamespace(**row, device_id=row["id"], tenant_id=row.get("project_id"))
    found = reads.search(context, PortLock, _COLUMNS, tuple(conditions), filters, page, after)
    return [StoredLock(*row) for row in found]


def following(context: Context, marker: str, limit: int) -> list[Lock]:
    """The locks of all projects whose ids follow the marker."""
    return [Lock(*row) for row in reads.rows(context, _AFTER.limit(limit), id=marker)]


@functools.cache
def _upsert(dialect: str) -> sa.Executable:
    # One statement, so that two writers of one lock never collide.
    if dialect == "sqlite":
        insert = sqlite.insert(locks)
        values = {name: insert.excluded[name] for name in _REWRITTEN}
        return insert.on_conflict_do_update(index_elements=["id"], set_=values)
    merge = mysql.insert(locks)
    return merge.on_duplicate_key_update({name: merge.inserted[name] for name in _REWRITTEN})


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_WRITER
def put(context: Context, wanted: tuple[Lock, ...]) -> dict[str, StoredLock]:
    """Create or update locks, all or none. Returns them by id."""
    now = timeutils.utcnow().replace(microsecond=0)
    stored = {
        # Random: a counter would start again when a lock is deleted and made anew.
        lock.device_id: StoredLock(*lock, now, revision=uuidutils.generate_uuid())
        # In key order, so that two batches don't deadlock.
        for lock in sorted(wanted, key=lambda lock: lock.device_id)
    }
    connection = context.session.connection()
    connection.execute(_upsert(connection.dialect.name), [row._asdict() for row in stored.values()])
    # An update keeps created_at. All else is as we wrote it, and needn't be read back.
    for row in connection.execute(_MADE_EARLIER, {"ids": list(stored), "now": now}):
        stored[row.id] = stored[row.id]._replace(created_at=row.created_at)
    return stored


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_WRITER
def delete_unchanged(
    context: Context, revisions: Collection[tuple[object, object]]
) -> list[StoredLock]:
    """Delete each lock that still has the revision beside its id. Returns those locks."""
    pairs = {(reads.comparable(id_), reads.comparable(rev)) for id_, rev in revisions}
    ids = {id_ for id_, _ in pairs}
    found = reads.rows(context, _BY_IDS.with_for_update(), ids=ids, project=None)
    unchanged = [StoredLock(*row) for row in found if (row.id, row.revision) in pairs]
    if unchanged:
        # The revisions are named again, as not every database honours FOR UPDATE.
        statement = sa.delete(locks).where(
            locks.c.id.in_([lock.id for lock in unchanged]),
            locks.c.revision.in_([lock.revision for lock in unchanged]),
        )
        if reads.connection(context.session).execute(statement).rowcount != len(unchanged):
            raise db_exception.RetryRequest(exceptions.PortLockRevisionChanged())
    return unchanged


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_WRITER
def delete(context: Context, server_id: str, revision: str | None) -> None:
    statement = sa.delete(locks).where(locks.c.id == reads.comparable(server_id))
    if revision is not None:
        statement = statement.where(locks.c.revision == reads.comparable(revision))
    if not reads.connection(context.session).execute(statement).rowcount:
        get(context, server_id)
        raise exceptions.PortLockRevisionChanged()
