"""Read and write the table of waivers: narrow, personal and short-lived ways past a lock."""

from __future__ import annotations

import collections
import datetime
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa
from neutron_lib.context import Context
from neutron_lib.db import api as db_api
from oslo_utils import timeutils

from nova_port_lock import api
from nova_port_lock.neutron import exceptions
from nova_port_lock.neutron.db import reads
from nova_port_lock.neutron.db.models import PortLockWaiver, waivers
from nova_port_lock.neutron.db.reads import Column, Condition, Page, Row, Select

# Each new waiver clears away up to this many old ones, so no periodic task is needed.
_PURGED_AT_ONCE = 100


class Waiver(NamedTuple):
    resource_type: str
    # None for the cloud, as is project_id.
    resource_id: str | None
    project_id: str | None
    # None allows anything.
    allow: frozenset[str] | None
    granted_by: str
    # None for anyone.
    user_id: str | None
    # The rest is the record, which a waiver that is only advised lacks.
    id: str = ""
    reason: str = ""
    created_by: str = ""
    created_at: datetime.datetime | None = None
    expires_at: datetime.datetime | None = None

    @property
    def resource(self) -> tuple[str, str | None]:
        return self.resource_type, self.resource_id

    @property
    def passes_admins_locks(self) -> bool:
        """One that leaves a whole project out mustn't void a quarantine that is made later."""
        is_for_all = self.user_id is None and self.resource_type in ("project", "cloud")
        return self.granted_by == "admin" and not is_for_all

    @property
    def tenant_id(self) -> str | None:
        return self.project_id


def _waiver(row: Row) -> Waiver:
    return Waiver(*row)._replace(allow=row.allow and frozenset(row.allow.split()))


def _ends_after(moment: datetime.datetime | Column) -> Condition:
    return waivers.c.expires_at.is_(None) | (waivers.c.expires_at > moment)


def is_live(now: datetime.datetime | Column) -> Condition:
    return _ends_after(now) & (waivers.c.revoked == sa.false())


def _is_kept(retention_days: int) -> Condition:
    return _ends_after(timeutils.utcnow() - datetime.timedelta(days=retention_days))


_COLUMNS = tuple(waivers.c[name] for name in Waiver._fields)
_LIVE = (
    sa.select(*_COLUMNS)
    .where(is_live(sa.bindparam("now", type_=sa.DateTime)))
    # An admin's first: it leaves no other lock to look for.
    .order_by(waivers.c.granted_by, waivers.c.created_at, waivers.c.id)
)
_USERS = _LIVE.where((waivers.c.user_id == sa.bindparam("user")) | waivers.c.user_id.is_(None))
_NAMING = _USERS.where(waivers.c.resource_id.in_(reads.IDS) | waivers.c.resource_id.is_(None))
_OF_SERVERS = _USERS.where(
    waivers.c.project_id == reads.PROJECT, waivers.c.resource_type == "server"
)


def _users(context: Context, query: Select, user_id: str | None, **more: object) -> list[Waiver]:
    return [
        _waiver(row)
        for row in reads.rows(context, query, user=user_id, now=timeutils.utcnow(), **more)
        # MySQL has ignored accents too, which tell a directory's users apart.
        if row.user_id is None or row.user_id.lower() == (user_id or "").lower()
    ]


def naming(context: Context, user_id: str | None, *ids: str) -> list[Waiver]:
    """The user's live waivers that name one of these ids, or the cloud."""
    return _users(context, _NAMING, user_id, ids=set(ids))


def of_servers(context: Context, user_id: str | None, project_id: str) -> list[Waiver]:
    """The user's live waivers for single servers of a project."""
    return _users(context, _OF_SERVERS, user_id, project=project_id)


def live(context: Context, project_id: str | None) -> list[Waiver]:
    """All users' live waivers that can pass a lock of this project, or of any."""
    query = _LIVE.where(reads.in_project(waivers.c.project_id) | (waivers.c.granted_by == "admin"))
    return list(
        map(_waiver, reads.rows(context, query, project=project_id, now=timeutils.utcnow()))
    )


def find(context: Context, waiver_id: str, retention_days: int) -> Waiver | None:
    query = sa.select(*_COLUMNS).where(waivers.c.id == reads.ID, _is_kept(retention_days))
    row = reads.first(context, query, id=waiver_id)
    return _waiver(row) if row else None


def search(
    context: Context,
    conditions: Sequence[Condition],
    filters: Mapping[str, Sequence[object]],
    page: Page,
    after: Waiver | None,
    retention_days: int,
) -> list[Waiver]:
    conditions = (*conditions, _is_kept(retention_days))
    found = reads.search(context, PortLockWaiver, _COLUMNS, conditions, filters, page, after)
    return list(map(_waiver, found))


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_WRITER
def add(context: Context, new: tuple[Waiver, ...], retention_days: int) -> None:
    """Store all of them, or none."""
    connection = reads.connection(context.session)
    # Counted apart, so that a project can't use up what an admin needs there.
    counts = collections.Counter((waiver.project_id, waiver.granted_by) for waiver in new)
    for (project_id, granted_by), count in counts.items():
        live = sa.select(sa.func.count()).where(
            waivers.c.project_id == project_id,
            waivers.c.granted_by == granted_by,
            is_live(timeutils.utcnow()),
        )
        if connection.execute(live).scalar_one() + count > api.MAX_LIVE_WAIVERS:
            raise exceptions.PortLockWaiverLimitReached(limit=api.MAX_LIVE_WAIVERS)
    rows = [
        waiver._asdict() | {"allow": waiver.allow and " ".join(sorted(waiver.allow))}
        for waiver in new
    ]
    connection.execute(sa.insert(waivers).values(revoked=False), rows)
    oldest_kept = timeutils.utcnow() - datetime.timedelta(days=retention_days)
    old = sa.select(waivers.c.id).where(waivers.c.expires_at <= oldest_kept)
    if ids := reads.values(context, old.limit(_PURGED_AT_ONCE)):
        connection.execute(sa.delete(waivers).where(waivers.c.id.in_(ids)))


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_WRITER
def revoke(context: Context, waiver_id: str) -> None:
    """End a waiver now. One that has ended already keeps its record as it is."""
    now = timeutils.utcnow().replace(microsecond=0)
    # Not is_live: by another node's clock, one that has just run out may have seconds left.
    statement = sa.update(waivers).where(
        waivers.c.id == reads.comparable(waiver_id), waivers.c.revoked == sa.false()
    )
    ends_at = sa.case((_ends_after(now), now), else_=waivers.c.expires_at)
    reads.connection(context.session).execute(statement.values(revoked=True, expires_at=ends_at))
