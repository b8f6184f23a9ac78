"""Reads that we decide on: causal on a cluster, and safe with any text in a request."""

from __future__ import annotations

import re
from typing import Any

import sqlalchemy as sa
from neutron_lib.db import api as db_api
from oslo_log import log

from nova_port_lock import causal
from nova_port_lock.neutron import exceptions

LOG = log.getLogger(__name__)

_CAUGHT_UP = "nova_port_lock.caught_up"
# UTF-8 has no lone surrogates, and Neutron's columns have three bytes a character.
UNSTORABLE = re.compile(r"[\ud800-\udfff\U00010000-\U0010ffff]")
# One more than the longest id of any kind.
_TOO_LONG = 256
# The one parameter that takes many values.
IDS: sa.BindParameter[Any] = sa.bindparam("ids", expanding=True)


def comparable(value: object) -> str | None:
    """A request's value, as a parameter. What the driver would choke on matches no id."""
    return UNSTORABLE.sub("?", value[:_TOO_LONG]) if isinstance(value, str) else None


def connection(session: Any) -> sa.engine.Connection:
    """The connection of the session's transaction, once its node has caught up."""
    found: sa.engine.Connection = session.connection()
    if session.info.get(_CAUGHT_UP) is not session.get_transaction():
        try:
            causal.catch_up(found)
        except causal.NodeBehind as error:
            LOG.error("%s", error)
            raise exceptions.PortLockUnavailable() from error
        session.info[_CAUGHT_UP] = session.get_transaction()
    return found


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_READER
def rows(context: Any, query: sa.Executable, **parameters: Any) -> list[Any]:
    """Across projects, since whoever may change a resource need not own the lock on it."""
    values = {
        name: list(map(comparable, value)) if name == IDS.key else comparable(value)
        for name, value in parameters.items()
    }
    return list(connection(context.session).execute(query, values))


def first(context: Any, query: sa.Executable, **parameters: object) -> Any:
    """For a query that gives one row at most."""
    return next(iter(rows(context, query, **parameters)), None)
