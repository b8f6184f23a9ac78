"""Make a read see every commit that the database cluster has confirmed.

By default a Galera node answers at once, even from before a commit that another
node has confirmed. A decision made on such a read would miss a fresh lock.
"""

from __future__ import annotations

import contextlib

import sqlalchemy as sa
from oslo_db import exception

# Keys in a pooled connection's `info`.
_OWN_SETTING = "nova_port_lock.wsrep_sync_wait"
_CHANGED = "nova_port_lock.wsrep_sync_wait_changed"
# The bit of wsrep_sync_wait that makes a SELECT wait.
_READS = 1
# A plain MySQL has neither variable, so this finds no row there and is no error.
_VARIABLES = "SHOW SESSION VARIABLES WHERE Variable_name IN ('wsrep_on', 'wsrep_sync_wait')"


class NodeBehind(exception.DBError):
    """Not a DBDeadlock, as oslo.db would have it: that would be retried for minutes."""

    def __init__(self) -> None:
        super().__init__(
            "This Galera node did not catch up with its cluster in time. "
            "Check its wsrep_local_recv_queue, or send requests to another node."
        )


def _setting_if_stale(connection: sa.engine.Connection) -> int | None:
    """The connection's wsrep_sync_wait, or None if its reads are current as they are."""
    if connection.dialect.name not in ("mysql", "mariadb"):
        return None
    # Asked once in a pooled connection's life.
    if _OWN_SETTING not in connection.info:
        found = {row[0]: row[1] for row in connection.exec_driver_sql(_VARIABLES)}
        own = int(found.get("wsrep_sync_wait", 0))
        stale = found.get("wsrep_on") == "ON" and not own & _READS
        connection.info[_OWN_SETTING] = own if stale else None
    setting: int | None = connection.info[_OWN_SETTING]
    return setting


def catch_up(connection: sa.engine.Connection) -> None:
    """Make the connection's reads wait for the cluster, until it goes back to its pool.

    Call this before a transaction's first read, which fixes what the rest will see.
    One wait would not do: ProxySQL may send each read to another node, with the setting.
    """
    setting = _setting_if_stale(connection)
    if setting is None:
        return
    connection.info[_CHANGED] = True
    connection.exec_driver_sql(f"SET SESSION wsrep_sync_wait = {setting | _READS}")
    try:
        # Galera gives up after repl.causal_read_timeout, with the error of a lock's timeout.
        # Only in a statement that takes no lock can we tell the two apart.
        connection.exec_driver_sql("SELECT 'caught up'")
    except exception.DBDeadlock as error:
        raise NodeBehind() from error


@sa.event.listens_for(sa.pool.Pool, "reset", named=True)
def _restore(
    dbapi_connection: sa.engine.interfaces.DBAPIConnection,
    connection_record: sa.pool.ConnectionPoolEntry | None,
    **others: object,
) -> None:
    """Spare the service's own reads the wait. If this fails, the pool drops the connection."""
    if connection_record and connection_record.info.pop(_CHANGED, False):
        with contextlib.closing(dbapi_connection.cursor()) as cursor:
            cursor.execute(f"SET SESSION wsrep_sync_wait = {connection_record.info[_OWN_SETTING]}")
