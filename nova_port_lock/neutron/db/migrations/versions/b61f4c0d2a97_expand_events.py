"""Create the table of events, and let a list of waivers page by their time."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

revision = "b61f4c0d2a97"
down_revision = "e58c12f7b903"


def upgrade() -> None:
    moment = mysql.DATETIME(fsp=6).with_variant(sa.DateTime(), "sqlite")
    # No foreign keys: an event outlives its resource and its lock.
    op.create_table(
        "port_lock_events",
        sa.Column("id", sa.String(36), primary_key=True),
        sa.Column("project_id", sa.String(255)),
        sa.Column("outcome", sa.String(16), nullable=False),
        sa.Column("type", sa.String(32)),
        sa.Column("action", sa.String(32), nullable=False),
        sa.Column("resource_type", sa.String(32), nullable=False),
        sa.Column("resource_id", sa.String(36)),
        sa.Column("parent_id", sa.String(36)),
        sa.Column("attributes", sa.Text, nullable=False),
        sa.Column("server", sa.String(36)),
        sa.Column("address_lock", sa.String(36)),
        sa.Column("user_id", sa.String(255)),
        sa.Column("user_agent", sa.VARBINARY(1020).with_variant(sa.BLOB(), "sqlite")),
        sa.Column("request_id", sa.String(64)),
        sa.Column("waiver", sa.String(36)),
        sa.Column("count", sa.Integer, nullable=False),
        sa.Column("first_at", moment, nullable=False),
        sa.Column("last_at", moment, nullable=False),
        *(
            sa.Index(f"ix_port_lock_events_{name}", name, "first_at", "id")
            for name in ("project_id", "outcome", "server", "resource_id", "parent_id", "user_id")
        ),
        sa.Index(
            "ix_port_lock_events_project_id_outcome", "project_id", "outcome", "first_at", "id"
        ),
        sa.Index("ix_port_lock_events_first_at", "first_at", "id"),
        mysql_engine="InnoDB",
    )
    table = "port_lock_waivers"
    op.create_index(f"ix_{table}_created_at", table, ["created_at"])
    op.create_index(f"ix_{table}_project_id_created_at", table, ["project_id", "created_at"])
