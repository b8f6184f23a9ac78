"""Create the table of waivers."""

import sqlalchemy as sa
from alembic import op

revision = "7d3e90b4a6c5"
down_revision = "c27a8e51d3f6"


def upgrade() -> None:
    # No foreign keys: a waiver is on record for longer than its resource lives.
    op.create_table(
        "port_lock_waivers",
        sa.Column("id", sa.String(36), primary_key=True),
        sa.Column("project_id", sa.String(255)),
        sa.Column("resource_type", sa.String(16), nullable=False),
        sa.Column("resource_id", sa.String(255)),
        sa.Column("allow", sa.Text),
        sa.Column("user_id", sa.String(255)),
        sa.Column("reason", sa.VARBINARY(1020).with_variant(sa.BLOB(), "sqlite"), nullable=False),
        sa.Column("granted_by", sa.String(16), nullable=False),
        sa.Column("created_by", sa.String(255), nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("expires_at", sa.DateTime, index=True),
        sa.Column("revoked", sa.Boolean, nullable=False),
        sa.Index("ix_port_lock_waivers_project_id", "project_id", "expires_at"),
        sa.Index("ix_port_lock_waivers_resource_id", "resource_id", "expires_at"),
        mysql_engine="InnoDB",
    )
    # Before an owner's waiver passes, the gate looks for an admin's lock among the holders.
    op.create_index("ix_port_locks_locked_by", "port_locks", ["locked_by", "project_id"])
