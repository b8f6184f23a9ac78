"""Read and write the table of address locks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa
from neutron_lib.context import Context
from neutron_lib.db import api as db_api
from oslo_db import exception as db_exception

from nova_port_lock.neutron import exceptions
from nova_port_lock.neutron.address_locks.model import REFERENCES, SELECT, table
from nova_port_lock.neutron.db import reads as database

_BY_ID = SELECT.where(table.c.id == sa.bindparam("id"))


def get(context: Context, lock_id: str) -> Any:
    return database.first(context, _BY_ID, id=lock_id)


@db_api.retry_if_session_inactive()
def add(context: Context, rows: tuple[Mapping[str, Any], ...]) -> None:
    """All or none."""
    try:
        with db_api.CONTEXT_WRITER.using(context) as session:
            for row in rows:
                ids = {type_: row[column.name] for type_, column in REFERENCES.items()}
                named = next({"type": type_, "id": id_} for type_, id_ in ids.items() if id_)
                database.connection(session).execute(sa.insert(table), row)
    except db_exception.DBDuplicateEntry:
        raise exceptions.AddressLockExists(locked_by=row["locked_by"], **named) from None
    except db_exception.DBReferenceError:
        # A delete has won the race.
        raise exceptions.PortLockResourceNotFound(**named) from None


@db_api.retry_if_session_inactive()
@db_api.CONTEXT_WRITER
def delete(context: Context, lock_id: str) -> None:
    statement = sa.delete(table).where(table.c.id == database.comparable(lock_id))
    if not database.connection(context.session).execute(statement).rowcount:
        raise exceptions.AddressLockNotFound(id=lock_id)
