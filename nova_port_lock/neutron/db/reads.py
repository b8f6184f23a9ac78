"""Reads that we decide on: causal on a cluster, and safe with any text in a request."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any, NamedTuple

import sqlalchemy as sa
from neutron_lib.context import Context
from neutron_lib.db import api as db_api
from neutron_lib.db import model_query
from neutron_lib.db import utils as db_utils
from oslo_db.sqlalchemy import utils as sa_utils
from oslo_log import log
from sqlalchemy import orm

from nova_port_lock import causal
from nova_port_lock.neutron import exceptions

if TYPE_CHECKING:
    from typing import TypeAlias, Unpack

LOG = log.getLogger(__name__)

# In quotes, as SQLAlchemy 1.4 has none of these.
Column: TypeAlias = "sa.ColumnElement[Any]"
Condition: TypeAlias = "sa.ColumnElement[bool]"
Row: TypeAlias = "sa.Row[Unpack[tuple[Any, ...]]]"
Select: TypeAlias = "sa.Select[Unpack[tuple[Any, ...]]]"

# The parameters that most statements take. IDS takes a set.
ID: Column = sa.bindparam("id")
IDS: sa.BindParameter[list[str]] = sa.bindparam("ids", expanding=True)
PROJECT: Column = sa.bindparam("project", type_=sa.String)

# UTF-8 has no lone surrogates, and Neutron's columns have three bytes a character.
UNSTORABLE = re.compile(r"[\ud800-\udfff\U00010000-\U0010ffff]")
# One more than the longest id of any kind.
_TOO_LONG = 256
# More rows than any table has, and a number that every database takes.
_MAX_LIMIT = 2**31 - 1
_CAUGHT_UP = "nova_port_lock.caught_up"


def comparable(value: object) -> str | None:
    """A request's value, as a parameter. What the driver would choke on matches no id."""
    return UNSTORABLE.sub("?", value[:_TOO_LONG]) if isinstance(value, str) else None


def _parameter(value: object) -> object:
    # No request can bring a set or a time: JSON has neither.
    if isinstance(value, Set):
        return list(map(comparable, value))
    return value if isinstance(value, datetime.datetime) else comparable(value)


def in_project(column: Column) -> Condition:
    """Whether the column equals the parameter `project`. None matches any."""
    return PROJECT.is_(None) | (column == PROJECT)


def connection(session: orm.Session) -> sa.engine.Connection:
    """The connection of the session's transaction, once its node has caught up."""
    found = session.connection()
    if session.info.get(_CAUGHT_UP) is not session.get_transaction():
        try:
            causal.catch_up(found)
        except causal.NodeBehind as error:
            LOG.error("%s", error)
            raise exceptions.PortLockUnavailable() from error
        session.info[_CAUGHT_UP] = session.get_transaction()
    return found


def rows(context: Context, query: sa.Executable, **parameters: object) -> Sequence[Row]:
    """Read across projects, since whoever may change a resource need not own the lock on it."""
    values = {name: _parameter(value) for name, value in parameters.items()}
    found: Sequence[Row] = _execute(context, query, tuple(values.items()))
    return found


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_READER
def _execute(
    context: Context, query: sa.Executable, values: Iterable[tuple[str, object]]
) -> Sequence[Row]:
    return connection(context.session).execute(query, dict(values)).all()


def first(context: Context, query: sa.Executable, **parameters: object) -> Row | None:
    """For a query that gives one row at most."""
    return next(iter(rows(context, query, **parameters)), None)


def values(context: Context, query: sa.Executable, **parameters: object) -> set[str]:
    """For a query of one column."""
    return {row[0] for row in rows(context, query, **parameters)}


class Page(NamedTuple):
    """The part of a list that a request asks for, as Neutron passes it to a plugin."""

    sorts: Sequence[tuple[str, bool]] | None = None
    limit: int | None = None
    marker: str | None = None
    page_reverse: bool = False

    def along_an_index(self) -> Page:
        """Neutron breaks ties by id, upwards. After a descending key, no index has that order."""
        *keys, last = self.sorts or [("id", True)]
        if keys and last == ("id", True):
            return self._replace(sorts=[*keys, ("id", keys[-1][1])])
        return self


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_READER
def search(
    context: Context,
    model: type,
    columns: tuple[Column, ...],
    conditions: tuple[Condition, ...],
    filters: Mapping[str, Sequence[object]],
    page: Page,
    after: object,
) -> list[Row]:
    """One page, by Neutron's own filters and order. `after` has the marker's attributes.

    The tuples are no lists, which the retry would copy deeply.
    """
    connection(context.session)
    wanted = {
        # A reason is stored as bytes, and so can be any text.
        name: values if name == "reason" else list(map(comparable, values))
        for name, values in filters.items()
    }
    query = model_query.get_collection_query(context, model, wanted).filter(*conditions)
    if page.sorts:
        # Not Neutron's own paging, which would add an address lock's nullable keys to the order.
        keys = db_utils.get_and_validate_sort_keys(page.sorts, model)
        directions = db_utils.get_sort_dirs(page.sorts, page.page_reverse)
        query = sa_utils.paginate_query(query, model, None, keys, after, sort_dirs=directions)
    limit = min(page.limit or _MAX_LIMIT, _MAX_LIMIT)
    found = list(query.with_entities(*columns).limit(limit))
    return found[::-1] if page.limit and page.page_reverse else found
