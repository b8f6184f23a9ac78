"""Read and write the lock table."""

from __future__ import annotations

import functools
import types
import uuid
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import sqlalchemy as sa
from neutron_lib.db import api as db_api
from neutron_lib.db import model_query
from neutron_lib.db import utils as db_utils
from oslo_db import exception as db_exception
from oslo_utils import timeutils
from sqlalchemy.dialects import mysql, sqlite

from nova_port_lock import api
from nova_port_lock.api import Lock
from nova_port_lock.neutron import exceptions
from nova_port_lock.neutron.db import reads as database
from nova_port_lock.neutron.db.models import PortLock, locks

_COLUMNS = tuple(locks.c.keys())
_REWRITTEN = ("project_id", "locked_by", "reason", "revision")
# More rows than any table has, and a number that every database takes.
_MAX_LIMIT = 2**31 - 1
_BY_IDS = (
    sa.select(locks).where(locks.c.id.in_(sa.bindparam("ids", expanding=True))).order_by(locks.c.id)
)
_MADE_EARLIER = sa.select(locks.c.id, locks.c.created_at).where(
    locks.c.id.in_(sa.bindparam("ids", expanding=True)), locks.c.created_at != sa.bindparam("now")
)
_PAGE = (
    sa.select(locks.c.id, locks.c.project_id, locks.c.locked_by, locks.c.reason)
    .where(locks.c.id > sa.bindparam("marker"))
    .order_by(locks.c.id)
)


def missing_tables(context: Any) -> list[str]:
    names = (api.COLLECTION, api.WAIVERS, api.ADDRESS_LOCKS)
    with db_api.CONTEXT_READER.using(context) as session:
        return [name for name in names if not sa.inspect(session.connection()).has_table(name)]


def exists(context: Any) -> bool:
    """Stays only because it was released."""
    return locks.name not in missing_tables(context)


def _body(row: Any) -> dict[str, Any]:
    body = dict(zip(_COLUMNS, row))
    body["device_id"] = body["id"]
    body["created_at"] = body["created_at"].isoformat(timespec="seconds") + "Z"
    return body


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
def put(context: Any, wanted: Iterable[Lock]) -> dict[str, dict[str, Any]]:
    """Create or update locks, all or none. Returns them by id.

    Pass a tuple: a retry reads it again, and the decorator would deep-copy a list.
    """
    now = timeutils.utcnow().replace(microsecond=0)
    rows = {
        server_id: {
            "id": server_id,
            "project_id": lock.project_id,
            "locked_by": lock.locked_by,
            "reason": lock.reason,
            "created_at": now,
            # Random: a counter would start again when a lock is deleted and made anew.
            "revision": str(uuid.uuid4()),
        }
        # In key order, so that two batches don't deadlock.
        for server_id, lock in sorted({lock.device_id: lock for lock in wanted}.items())
    }
    with db_api.CONTEXT_WRITER.using(context) as session:
        connection = session.connection()
        connection.execute(_upsert(connection.dialect.name), list(rows.values()))
        # An update keeps created_at. All else is as we wrote it, and needn't be read back.
        for lock in connection.execute(_MADE_EARLIER, {"ids": list(rows), "now": now}):
            rows[lock.id]["created_at"] = lock.created_at
    return {server_id: _body(map(row.get, _COLUMNS)) for server_id, row in rows.items()}


def _visible_among(context: Any, server_ids: Iterable[str]) -> list[Any]:
    """Not through the ORM, which would double the time: every unlock comes here twice."""
    ids = list(map(database.comparable, server_ids))
    found = database.connection(context.session).execute(_BY_IDS, {"ids": ids})
    own_only = db_utils.model_query_scope_is_project(context, PortLock)
    return [row for row in found if not own_only or row.project_id == context.project_id]


def _visible(context: Any, server_id: str) -> Any:
    for row in _visible_among(context, [server_id]):
        return row
    raise exceptions.PortLockNotFound(id=server_id)


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_READER
def get(context: Any, server_id: str) -> dict[str, Any]:
    return _body(_visible(context, server_id))


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_READER
def search(
    context: Any,
    filters: Mapping[str, Any] | None,
    sorts: list[tuple[str, bool]] | None,
    limit: int | None,
    marker: str | None,
    page_reverse: bool,
) -> list[dict[str, Any]]:
    if filters and filters.keys() == {"id"} and sorts == [("id", True)] and not limit:
        return [_body(row) for row in _visible_among(context, filters["id"])]
    database.connection(context.session)
    filters = {
        name: values if name == "reason" else list(map(database.comparable, values))
        for name, values in (filters or {}).items()
    }
    marker = database.comparable(marker)
    after = None
    if limit and marker and sorts:
        # Paging by id needs no row, so it survives the release of the marker's lock.
        by_id = all(key in ("id", "device_id") for key, _ in sorts)
        row = {} if by_id else _visible(context, marker)._mapping
        after = types.SimpleNamespace(
            **{**row, "id": marker, "device_id": marker, "tenant_id": row.get("project_id")}
        )
    query = model_query.get_collection_query(
        context, PortLock, filters, sorts, marker_obj=after, page_reverse=page_reverse
    )
    page = query.with_entities(*locks.c).limit(min(limit or _MAX_LIMIT, _MAX_LIMIT))
    found = [_body(row) for row in page]
    return found[::-1] if limit and page_reverse else found


def page(context: Any, marker: str, limit: int) -> list[Any]:
    """The locks of all projects that follow that id, as rows with the fields of a Lock."""
    found: list[Any] = database.rows(context, _PAGE.limit(limit), marker=marker)
    return found


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_WRITER
def delete_unchanged(
    context: Any, revisions: Collection[tuple[object, object]]
) -> list[dict[str, Any]]:
    """Delete each lock that still has the revision beside its id. Returns those locks."""
    connection = database.connection(context.session)
    pairs = {(database.comparable(id_), database.comparable(rev)) for id_, rev in revisions}
    found = connection.execute(_BY_IDS.with_for_update(), {"ids": [id_ for id_, _ in pairs]})
    unchanged = [row for row in found if (row.id, row.revision) in pairs]
    if unchanged:
        # The revisions are named again, as not every database honours FOR UPDATE.
        statement = sa.delete(locks).where(
            locks.c.id.in_([row.id for row in unchanged]),
            locks.c.revision.in_([row.revision for row in unchanged]),
        )
        if connection.execute(statement).rowcount != len(unchanged):
            raise db_exception.RetryRequest(exceptions.PortLockRevisionChanged())
    return [_body(row) for row in unchanged]


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_WRITER
def delete(context: Any, server_id: str, revision: str | None) -> None:
    statement = sa.delete(locks).where(locks.c.id == database.comparable(server_id))
    if revision is not None:
        statement = statement.where(locks.c.revision == database.comparable(revision))
    if not database.connection(context.session).execute(statement).rowcount:
        _visible(context, server_id)
        raise exceptions.PortLockRevisionChanged()
