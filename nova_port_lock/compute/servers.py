"""What one cell's database says about its servers' locks."""

from __future__ import annotations

from collections.abc import Collection

import sqlalchemy as sa
from nova.context import RequestContext
from nova.objects.instance import Instance

from nova_port_lock import api
from nova_port_lock.compute import database
from nova_port_lock.compute.converge import States

_server = database.instances.c
_metadata = database.system_metadata.c
_interface = database.interfaces.c

_STATE = (
    sa.select(
        _server.uuid,
        _server.project_id,
        _server.locked_by,
        _metadata.value,
        _server.locked,
        _server.deleted,
    )
    .outerjoin_from(
        database.instances,
        database.system_metadata,
        (_metadata.instance_uuid == _server.uuid)
        & (_metadata.key == database.REASON_KEY)
        & (_metadata.deleted == 0),
    )
    # Two locks at once can each leave a reason. The newest wins, as in Nova.
    .order_by(_metadata.id)
)
# During a cross-cell resize, one of the server's two copies is hidden.
_VISIBLE = sa.or_(_server.hidden == sa.false(), _server.hidden.is_(None))
_BY_ID = _STATE.where(_server.uuid.in_(sa.bindparam("ids", expanding=True)))
_VISIBLE_BY_ID = _BY_ID.where(_VISIBLE)


def _lock(uuid: str, project_id: str, locked_by: str | None, reason: str | None) -> api.Lock:
    return api.Lock(uuid, project_id, locked_by, reason[: api.MAX_REASON] if reason else None)


def _states(context: RequestContext, query: sa.Executable, **parameters: object) -> States:
    with database.cell_connection(context) as connection:
        rows = connection.execute(query, parameters).all()
    # A soft-deleted server has deleted = 0, and keeps its ports and its lock.
    return {
        uuid: _lock(uuid, project, by, reason) if locked and project and not deleted else None
        for uuid, project, by, reason, locked, deleted in rows
    }


def state_of(instance: Instance) -> api.Lock | None:
    """The state in an Instance object that Nova has just loaded or saved."""
    if not instance.locked:
        return None
    reason = instance.system_metadata.get(database.REASON_KEY)
    return _lock(instance.uuid, instance.project_id, instance.locked_by, reason)


def read(context: RequestContext, ids: Collection[str], hidden_too: bool = False) -> States:
    """The state of those servers that the context's cell has."""
    return _states(context, _BY_ID if hidden_too else _VISIBLE_BY_ID, ids=list(ids))


def attached_ports(context: RequestContext, ids: Collection[str]) -> set[tuple[str, str]]:
    """A (server, port) for each port that Nova itself has attached to one of those servers."""
    query = sa.select(_interface.instance_uuid, _interface.uuid).where(
        _interface.instance_uuid.in_(ids), _interface.deleted == 0
    )
    with database.cell_connection(context) as connection:
        return {(server, port) for server, port in connection.execute(query)}


def id_range(context: RequestContext) -> range:
    """Holds the row id of every server in the cell."""
    with database.cell_connection(context) as connection:
        low, high = connection.execute(
            sa.select(sa.func.min(_server.id), sa.func.max(_server.id))
        ).one()
    return range(0) if low is None else range(low, high + 1)


def locked_among(context: RequestContext, row_ids: range) -> list[api.Lock]:
    query = _STATE.where(
        _server.id.between(row_ids[0], row_ids[-1]),
        _server.locked == sa.true(),
        _VISIBLE,
    )
    return [lock for lock in _states(context, query).values() if lock is not None]
