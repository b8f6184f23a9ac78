"""Make SQLite bear a service's concurrent requests, and hold Neutron's schema."""

import sqlite3
import sys
from typing import Any

import sqlalchemy as sa


def queue_writers() -> None:
    """Begin each transaction at its first write.

    A transaction that has already read can't wait for SQLite's write lock, and
    fails with "database is locked".
    """

    @sa.event.listens_for(sa.engine.Engine, "connect")
    def use_wal(connection: Any, record: Any) -> None:
        if isinstance(connection, sqlite3.Connection):
            connection.execute("PRAGMA journal_mode = WAL")

    @sa.event.listens_for(sa.engine.Engine, "before_cursor_execute", retval=True)
    def defer_begin(
        connection: Any, cursor: Any, statement: str, parameters: Any, context: Any, many: bool
    ) -> tuple[str, Any]:
        if statement == "BEGIN" and connection.dialect.name == "sqlite":
            cursor.connection.isolation_level = "IMMEDIATE"
            return "-- deferred BEGIN", parameters
        return statement, parameters


def create_neutron_schema(url: str) -> None:
    """Neutron's migrations don't run on SQLite, so build from its models."""
    from neutron.db.migration.models import head

    head.get_metadata().create_all(sa.create_engine(url))


if __name__ == "__main__":
    create_neutron_schema(sys.argv[1])
