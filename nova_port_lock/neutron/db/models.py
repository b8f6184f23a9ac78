"""Our tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sqlalchemy as sa
from neutron_lib.db import constants, model_base
from sqlalchemy import orm
from sqlalchemy.dialects import mysql

from nova_port_lock import api

if TYPE_CHECKING:
    _TextType = sa.TypeDecorator[str]
else:
    # Not generic in SQLAlchemy 1.4.
    _TextType = sa.TypeDecorator

_UUID = sa.String(constants.UUID_FIELD_SIZE)
_KEYSTONE_ID = sa.String(constants.PROJECT_ID_FIELD_SIZE)


class Utf8(_TextType):
    """Text as UTF-8 bytes: emoji survive MySQL's three-byte tables and connections."""

    impl = sa.VARBINARY(4 * api.MAX_REASON).with_variant(sa.BLOB(), "sqlite")
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> bytes | None:
        return None if value is None else value.encode()

    def process_result_value(self, value: bytes | None, dialect: sa.Dialect) -> str | None:
        return None if value is None else bytes(value).decode(errors="replace")


_TEXT: sa.types.TypeEngine[str] = Utf8()
# With microseconds, so that the events of one second keep their order.
_MOMENT = mysql.DATETIME(fsp=6).with_variant(sa.DateTime(), "sqlite")


class PortLock(model_base.BASEV2, model_base.HasId):
    """One row for each locked server. Its id is the server's."""

    __tablename__ = "port_locks"
    __table_args__ = (
        sa.Index("ix_port_locks_locked_by", "locked_by", "project_id"),
        model_base.BASEV2.__table_args__,
    )

    # Deferred, so that a port query brings along the id alone.
    project_id = orm.deferred(sa.Column(_KEYSTONE_ID, nullable=False, index=True))
    locked_by = orm.deferred(sa.Column(sa.String(16)))
    reason = orm.deferred(sa.Column(_TEXT))
    created_at = orm.deferred(sa.Column(sa.DateTime, nullable=False))
    revision = orm.deferred(sa.Column(_UUID, nullable=False))

    device_id = orm.synonym("id")
    tenant_id = orm.synonym("project_id")


class PortLockWaiver(model_base.BASEV2, model_base.HasId, model_base.HasProjectNoIndex):
    __tablename__ = "port_lock_waivers"
    __table_args__ = (
        sa.Index("ix_port_lock_waivers_project_id", "project_id", "expires_at"),
        sa.Index("ix_port_lock_waivers_resource_id", "resource_id", "expires_at"),
        sa.Index("ix_port_lock_waivers_project_id_created_at", "project_id", "created_at"),
        model_base.BASEV2.__table_args__,
    )

    resource_type = sa.Column(sa.String(16), nullable=False)
    resource_id = sa.Column(_KEYSTONE_ID)
    # The names, with spaces between them.
    allow = sa.Column(sa.Text)
    user_id = sa.Column(_KEYSTONE_ID)
    reason = sa.Column(_TEXT, nullable=False)
    granted_by = sa.Column(sa.String(16), nullable=False)
    created_by = sa.Column(_KEYSTONE_ID, nullable=False)
    created_at = sa.Column(sa.DateTime, nullable=False, index=True)
    expires_at = sa.Column(sa.DateTime, index=True)
    # Besides expires_at, or a node whose clock is behind would still honour a revoked waiver.
    revoked = sa.Column(sa.Boolean, nullable=False)


class AddressLock(model_base.BASEV2, model_base.HasId):
    __tablename__ = "address_locks"
    __table_args__ = (
        *(
            sa.UniqueConstraint(column, "locked_by", name=f"uniq_address_locks0{column}0locked_by")
            for column in ("floatingip_id", "port_id", "router_id")
        ),
        model_base.BASEV2.__table_args__,
    )

    # Stale once a site has moved the resource by SQL. address_locks.py asks the resource.
    first_project_id = sa.Column("project_id", _KEYSTONE_ID, nullable=False, index=True)
    # One of the three is set. The database takes the lock away with its resource.
    floatingip_id = sa.Column(_UUID, sa.ForeignKey("floatingips.id", ondelete="CASCADE"))
    port_id = sa.Column(_UUID, sa.ForeignKey("ports.id", ondelete="CASCADE"))
    router_id = sa.Column(_UUID, sa.ForeignKey("routers.id", ondelete="CASCADE"))
    locked_by = sa.Column(sa.String(16), nullable=False)
    reason = sa.Column(_TEXT)
    created_by = sa.Column(_KEYSTONE_ID, nullable=False)
    created_at = sa.Column(sa.DateTime, nullable=False)


class PortLockEvent(model_base.BASEV2, model_base.HasId, model_base.HasProjectNoIndex):
    __tablename__ = "port_lock_events"
    # One for each filter, in the order of the list. A repeat of an event changes none of them.
    __table_args__ = (
        *(
            sa.Index(f"ix_port_lock_events_{'_'.join(columns)}", *columns, "first_at", "id")
            for columns in (
                ["project_id"],
                ["project_id", "outcome"],
                ["outcome"],
                ["server"],
                ["resource_id"],
                ["parent_id"],
                ["user_id"],
            )
        ),
        sa.Index("ix_port_lock_events_first_at", "first_at", "id"),
        model_base.BASEV2.__table_args__,
    )

    outcome = sa.Column(sa.String(16), nullable=False)
    type = sa.Column(sa.String(32))
    action = sa.Column(sa.String(32), nullable=False)
    resource_type = sa.Column(sa.String(32), nullable=False)
    resource_id = sa.Column(_UUID)
    # What the resource follows, as a rule does its group. It outlives the resource.
    parent_id = sa.Column(_UUID)
    # The names, with spaces between them.
    attributes = sa.Column(sa.Text, nullable=False)
    server = sa.Column(_UUID)
    address_lock = sa.Column(_UUID)
    user_id = sa.Column(_KEYSTONE_ID)
    user_agent = sa.Column(_TEXT)
    request_id = sa.Column(sa.String(64))
    waiver = sa.Column(_UUID)
    count = sa.Column(sa.Integer, nullable=False)
    first_at = sa.Column(_MOMENT, nullable=False)
    last_at = sa.Column(_MOMENT, nullable=False)


locks, waivers, address_locks, events = (
    model_base.BASEV2.metadata.tables[model.__tablename__]
    for model in (PortLock, PortLockWaiver, AddressLock, PortLockEvent)
)


def missing_tables(connection: sa.engine.Connection) -> list[str]:
    names = (table.name for table in (locks, waivers, address_locks, events))
    return [name for name in names if not sa.inspect(connection).has_table(name)]
