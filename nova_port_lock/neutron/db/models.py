"""The lock table, and how ports join it.

Importing this makes every port query use the table, so only the plugin may.
"""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa
from neutron_lib.constants import ACTIVE
from neutron_lib.db import constants, model_base
from sqlalchemy import orm

from nova_port_lock import api
from nova_port_lock.neutron import rules, upstream


class Utf8(sa.TypeDecorator):  # type: ignore[type-arg]  # not generic in SQLAlchemy 1.4
    """Text as UTF-8 bytes: emoji survive MySQL's three-byte tables and connections."""

    impl = sa.VARBINARY(4 * api.MAX_REASON).with_variant(sa.BLOB(), "sqlite")
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> bytes | None:
        return None if value is None else value.encode()

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> str | None:
        return None if value is None else bytes(value).decode(errors="replace")


class PortLock(model_base.BASEV2):
    """One row for each locked server. Its id is the server's."""

    __tablename__ = "port_locks"
    __table_args__ = (
        sa.Index("ix_port_locks_locked_by", "locked_by", "project_id"),
        model_base.BASEV2.__table_args__,
    )

    id = sa.Column(sa.String(constants.UUID_FIELD_SIZE), primary_key=True)
    # Deferred, so that a port query brings along the id alone.
    project_id = orm.deferred(
        sa.Column(sa.String(constants.PROJECT_ID_FIELD_SIZE), nullable=False, index=True)
    )
    locked_by = orm.deferred(sa.Column(sa.String(16)))
    reason = orm.deferred(sa.Column(Utf8()))  # type: ignore[var-annotated]
    created_at = orm.deferred(sa.Column(sa.DateTime, nullable=False))
    revision = orm.deferred(sa.Column(sa.String(constants.UUID_FIELD_SIZE), nullable=False))

    device_id = orm.synonym("id")
    tenant_id = orm.synonym("project_id")


locks: Any = PortLock.__table__
ports = upstream.Port.__table__
trunks = upstream.Trunk.__table__
subports = upstream.SubPort.__table__


def has_compute_owner(port: Any) -> sa.ColumnElement[bool]:
    """rules.is_compute_owner, in SQL. By bytes: to MySQL's LIKE, an accent makes no difference."""
    start = sa.func.substr(port.c.device_owner, 1, len(rules.COMPUTE_PREFIX))
    return sa.func.hex(sa.func.lower(start)) == rules.COMPUTE_PREFIX.encode().hex().upper()


def has_tag(table: Any) -> sa.ColumnElement[bool]:
    """Whether the row has the tag lock-exempt."""
    tags = upstream.tags
    return sa.exists().where(
        tags.c.standard_attr_id == table.c.standard_attr_id, tags.c.tag == api.EXEMPT_TAG
    )


def _names(lock: Any, port: Any) -> sa.ColumnElement[bool]:
    return sa.and_(lock.c.id == port.c.device_id, lock.c.project_id == port.c.project_id)


def covers(lock: Any, port: Any) -> sa.ColumnElement[bool]:
    """The definition of a locked port. Nova finds a server's ports by device_id alone.

    Before Nova deletes one, it clears both the owner and the host, which no tenant can.
    """
    binding = upstream.bindings.alias()
    is_bound = sa.exists().where(
        binding.c.port_id == port.c.id, binding.c.status == ACTIVE, binding.c.host != ""
    )
    # By length: to MySQL, a space equals the empty text.
    has_owner = sa.func.length(port.c.device_owner) > 0
    return _names(lock, port) & (has_owner | is_bound.correlate_except(binding))


def _lock_of_trunk(trunk_id: Any) -> Any:
    lock, trunk, parent = locks.alias(), trunks.alias(), ports.alias()
    return (
        sa.select(lock.c.id)
        .join_from(trunk, parent, parent.c.id == trunk.c.port_id)
        .join(lock, covers(lock, parent))
        .where(trunk.c.id == trunk_id)
        .correlate_except(lock, trunk, parent)
        .scalar_subquery()
    )


def _lock_of_port() -> Any:
    lock, subport = locks.alias(), subports.alias()
    own = sa.select(lock.c.id).where(covers(lock, ports)).correlate_except(lock)
    inherited = (
        sa.select(_lock_of_trunk(subport.c.trunk_id))
        .where(subport.c.port_id == ports.c.id)
        .correlate_except(subport)
    )
    return sa.func.coalesce(own.scalar_subquery(), inherited.scalar_subquery())


# In a query on ports: the id of the locked server that the port belongs to, or NULL.
LOCKED_SERVER = _lock_of_port()

# These two attributes cost no query: they extend the one that loads a port and its subport row.
upstream.Port.port_lock = orm.relationship(
    PortLock,
    primaryjoin=_names(locks, ports),
    # Many-to-one: neutron-lib would give any other kind a backref that can't be joined.
    foreign_keys=[ports.c.device_id],
    lazy="joined",
    viewonly=True,
)
upstream.SubPort.locked_server = orm.column_property(
    _lock_of_trunk(subports.c.trunk_id).label("locked_server")
)


def is_locked(port: Any) -> bool:
    """Whether a loaded Port model is locked."""
    # The device is checked again, as it may have changed since the join was loaded.
    if port.port_lock is not None and port.port_lock.id == port.device_id.strip().lower():
        hosts = (binding.host for binding in port.port_bindings if binding.status == ACTIVE)
        if port.device_owner or any(hosts):
            return True
    return port.sub_port is not None and port.sub_port.locked_server is not None
