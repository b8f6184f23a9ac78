"""Read and write the table of waivers."""

from __future__ import annotations

import collections
import datetime
from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa
from neutron_lib.context import Context
from neutron_lib.db import api as db_api
from oslo_utils import timeutils

from nova_port_lock import api
from nova_port_lock.neutron import exceptions
from nova_port_lock.neutron.db import reads as database
from nova_port_lock.neutron.db.models import locks, ports
from nova_port_lock.neutron.waivers.model import PortLockWaiver
from nova_port_lock.neutron.waivers.waiver import Waiver

_table: Any = PortLockWaiver.__table__
_column = _table.c
# Each new waiver clears away up to this many old ones, so no periodic task is needed.
_PURGED_AT_ONCE = 100


def _ends_after(moment: Any) -> Any:
    return _column.expires_at.is_(None) | (_column.expires_at > moment)


def is_live(now: Any) -> Any:
    return _ends_after(now) & (_column.revoked == sa.false())


def is_kept(retention_days: int) -> Any:
    return _ends_after(_oldest_kept(retention_days))


def _oldest_kept(retention_days: int) -> datetime.datetime:
    return timeutils.utcnow() - datetime.timedelta(days=retention_days)


_LIVE = (
    sa.select(*(_column[field] for field in Waiver._fields))
    .where(
        _column.resource_id.in_(database.IDS) | _column.resource_id.is_(None),
        is_live(sa.bindparam("now", type_=sa.DateTime)),
        (_column.user_id == sa.bindparam("user")) | _column.user_id.is_(None),
    )
    # An admin's first: it leaves no other lock to look for.
    .order_by(_column.granted_by, _column.created_at, _column.id)
)


@db_api.CONTEXT_READER
def live_for(context: Context, user_id: str | None, ids: Collection[str]) -> list[Waiver]:
    """The user's live waivers that name one of these ids, or the cloud."""
    values = {"ids": list(map(database.comparable, ids)), "user": database.comparable(user_id)}
    found = database.connection(context.session).execute(
        _LIVE, {**values, "now": timeutils.utcnow()}
    )
    return [
        Waiver(*row)._replace(allow=row.allow and frozenset(row.allow.split()))
        for row in found
        # MySQL has ignored accents too, which tell a directory's users apart.
        if row.user_id is None or row.user_id.lower() == (user_id or "").lower()
    ]


def knows_project(context: Context, project_id: str) -> bool:
    """Whether a port has exactly this project, whatever the database makes of case."""
    query = sa.select(ports.c.project_id).where(ports.c.project_id == sa.bindparam("id")).limit(1)
    return any(row.project_id == project_id for row in database.rows(context, query, id=project_id))


def locked_by_admin(context: Context, project_id: str | None, server_id: str | None) -> str | None:
    """A server that an admin has locked. None matches any project, or any server."""
    wanted = {"locked_by": "admin", "project_id": project_id, "id": server_id}
    query = sa.select(locks.c.id).filter_by(**{name: v for name, v in wanted.items() if v})
    return next((row.id for row in database.rows(context, query.limit(1))), None)


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_READER
def get(context: Context, waiver_id: str, retention_days: int) -> Any:
    query = sa.select(_table).where(
        _column.id == database.comparable(waiver_id), is_kept(retention_days)
    )
    if row := database.connection(context.session).execute(query).first():
        return row
    raise exceptions.PortLockWaiverNotFound(id=waiver_id)


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_WRITER
def add(context: Context, rows: tuple[Mapping[str, Any], ...], retention_days: int) -> None:
    """All or none."""
    connection = database.connection(context.session)
    # Counted apart, so that a project can't use up what an admin needs there.
    new = collections.Counter((row["project_id"], row["granted_by"]) for row in rows)
    for (project_id, granted_by), count in new.items():
        live = sa.select(sa.func.count()).where(
            _column.project_id == project_id,
            _column.granted_by == granted_by,
            is_live(timeutils.utcnow()),
        )
        if connection.execute(live).scalar_one() + count > api.MAX_LIVE_WAIVERS:
            raise exceptions.PortLockWaiverLimitReached(limit=api.MAX_LIVE_WAIVERS)
    connection.execute(sa.insert(_table), list(rows))
    old = sa.select(_column.id).where(_column.expires_at <= _oldest_kept(retention_days))
    if ids := connection.execute(old.limit(_PURGED_AT_ONCE)).scalars().all():
        connection.execute(sa.delete(_table).where(_column.id.in_(ids)))


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_WRITER
def revoke(context: Context, waiver_id: str) -> None:
    """One that has ended already keeps its record as it is."""
    now = timeutils.utcnow().replace(microsecond=0)
    # Not is_live: by another node's clock, one that has just run out may have seconds left.
    statement = sa.update(_table).where(
        _column.id == database.comparable(waiver_id), _column.revoked == sa.false()
    )
    ends_at = sa.case((_ends_after(now), now), else_=_column.expires_at)
    database.connection(context.session).execute(statement.values(revoked=True, expires_at=ends_at))
