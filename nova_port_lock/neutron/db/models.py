"""Our tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sqlalchemy as sa
from neutron_lib.db import constants, model_base
from sqlalchemy import orm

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


_REASON: sa.types.TypeEngine[str] = Utf8()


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
    reason = orm.deferred(sa.Column(_REASON))
    created_at = orm.deferred(sa.Column(sa.DateTime, nullable=False))
    revision = orm.deferred(sa.Column(_UUID, nullable=False))

    device_id = orm.synonym("id")
    tenant_id = orm.synonym("project_id")


class PortLockWaiver(model_base.BASEV2, model_base.HasId, model_base.HasProjectNoIndex):
    __tablename__ = "port_lock_waivers"
    __table_args__ = (
        sa.Index("ix_port_lock_waivers_project_id", "project_id", "expires_at"),
        sa.Index("ix_port_lock_waivers_resource_id", "resource_id", "expires_at"),
        model_base.BASEV2.__table_args__,
    )

    resource_type = sa.Column(sa.String(16), nullable=False)
    resource_id = sa.Column(_KEYSTONE_ID)
    # The names, with spaces between them.
    allow = sa.Column(sa.Text)
    user_id = sa.Column(_KEYSTONE_ID)
    reason = sa.Column(_REASON, nullable=False)
    granted_by = sa.Column(sa.String(16), nullable=False)
    created_by = sa.Column(_KEYSTONE_ID, nullable=False)
    created_at = sa.Column(sa.DateTime, nullable=False)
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
    reason = sa.Column(_REASON)
    created_by = sa.Column(_KEYSTONE_ID, nullable=False)
    created_at = sa.Column(sa.DateTime, nullable=False)


locks, waivers, address_locks = (
    model_base.BASEV2.metadata.tables[model.__tablename__]
    for model in (PortLock, PortLockWaiver, AddressLock)
)


def missing_tables(connection: sa.engine.Connection) -> list[str]:
    names = (table.name for table in (locks, waivers, address_locks))
    return [name for name in names if not sa.inspect(connection).has_table(name)]
