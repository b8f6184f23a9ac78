"""Make a read see every commit that the database cluster has confirmed.

By default a Galera node answers at once, even from before a commit that another
node has confirmed. A decision made on such a read would miss a fresh lock.
"""

from __future__ import annotations

import sqlalchemy as sa
from oslo_db import exception

_KEY = "nova_port_lock.wsrep_sync_wait"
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
    if _KEY not in connection.info:
        found = {row[0]: row[1] for row in connection.exec_driver_sql(_VARIABLES)}
        setting = int(found.get("wsrep_sync_wait", 0))
        stale = found.get("wsrep_on") == "ON" and not setting & _READS
        connection.info[_KEY] = setting if stale else None
    return connection.info[_KEY]  # type: ignore[no-any-return]


def catch_up(connection: sa.engine.Connection) -> None:
    """Call this before a transaction's first read, which fixes what the rest will see.

    It must be the same connection: behind a load balancer, another may be on another node.
    Galera ends the wait after repl.causal_read_timeout, 30 s by default.
    """
    setting = _setting_if_stale(connection)
    if setting is None:
        return
    # SET STATEMENT would save two round trips, but Percona doesn't have it.
    connection.exec_driver_sql(f"SET SESSION wsrep_sync_wait = {setting | _READS}")
    try:
        connection.exec_driver_sql("SELECT 'caught up'")
    except exception.DBDeadlock as error:
        raise NodeBehind() from error
    finally:
        if not connection.invalidated:
            connection.exec_driver_sql(f"SET SESSION wsrep_sync_wait = {setting}")
