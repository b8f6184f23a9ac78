"""Create the lock table."""

from __future__ import annotations

import sqlalchemy as sa
from alembic import context, op

revision = "c27a8e51d3f6"
down_revision = "4f1d0c7a9b21"
branch_labels = ("expand",)


def _collation_in_ports(column: str) -> str | None:
    """MySQL can't join columns of different collations, or not by index.

    The ports table may be older than the database's present default.
    """
    if context.is_offline_mode() or op.get_bind().dialect.name not in ("mysql", "mariadb"):
        return None
    query = sa.text(
        "SELECT collation_name FROM information_schema.columns WHERE table_schema = DATABASE()"
        " AND table_name = 'ports' AND column_name = :column"
    )
    collation: str | None = op.get_bind().scalar(query, {"column": column})
    return collation


def upgrade() -> None:
    op.create_table(
        "port_locks",
        sa.Column("id", sa.String(36, _collation_in_ports("device_id")), primary_key=True),
        sa.Column(
            "project_id",
            sa.String(255, _collation_in_ports("project_id")),
            nullable=False,
            index=True,
        ),
        sa.Column("locked_by", sa.String(16)),
        sa.Column("reason", sa.VARBINARY(1020).with_variant(sa.BLOB(), "sqlite")),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("revision", sa.String(36), nullable=False),
        mysql_engine="InnoDB",
    )
