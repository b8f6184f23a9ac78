"""The table of waivers."""

import sqlalchemy as sa
from neutron_lib.db import model_base
from sqlalchemy import orm

from nova_port_lock.neutron.db.models import Utf8


class PortLockWaiver(model_base.BASEV2):
    __tablename__ = "port_lock_waivers"

    id = sa.Column(sa.String(36), primary_key=True)
    project_id = sa.Column(sa.String(255))
    resource_type = sa.Column(sa.String(16), nullable=False)
    resource_id = sa.Column(sa.String(255))
    # The names, with spaces between them.
    allow = sa.Column(sa.Text)
    user_id = sa.Column(sa.String(255))
    reason = sa.Column(Utf8(), nullable=False)  # type: ignore[var-annotated]
    granted_by = sa.Column(sa.String(16), nullable=False)
    created_by = sa.Column(sa.String(255), nullable=False)
    created_at = sa.Column(sa.DateTime, nullable=False)
    expires_at = sa.Column(sa.DateTime, index=True)
    # Besides expires_at, or a node whose clock is behind would still honour a revoked waiver.
    revoked = sa.Column(sa.Boolean, nullable=False)

    tenant_id = orm.synonym("project_id")

    __table_args__ = (
        sa.Index("ix_port_lock_waivers_project_id", "project_id", "expires_at"),
        sa.Index("ix_port_lock_waivers_resource_id", "resource_id", "expires_at"),
        model_base.BASEV2.__table_args__,
    )
