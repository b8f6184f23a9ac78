"""Create the table of address locks."""

from __future__ import annotations

import sqlalchemy as sa
from alembic import context, op

revision = "e58c12f7b903"
down_revision = "7d3e90b4a6c5"


def _collation_of_id(table: str) -> str | None:
    """MySQL takes no foreign key between columns of different collations."""
    if context.is_offline_mode() or op.get_bind().dialect.name not in ("mysql", "mariadb"):
        return None
    query = sa.text(
        "SELECT collation_name FROM information_schema.columns WHERE table_schema = DATABASE()"
        " AND table_name = :table AND column_name = 'id'"
    )
    collation: str | None = op.get_bind().scalar(query, {"table": table})
    return collation


def upgrade() -> None:
    tables = {"floatingip_id": "floatingips", "port_id": "ports", "router_id": "routers"}
    op.create_table(
        "address_locks",
        sa.Column("id", sa.String(36), primary_key=True),
        sa.Column("project_id", sa.String(255), nullable=False, index=True),
        # One of the three is set. The database takes the lock away with its resource.
        *(
            sa.Column(
                column,
                sa.String(36, _collation_of_id(table)),
                sa.ForeignKey(f"{table}.id", ondelete="CASCADE"),
            )
            for column, table in tables.items()
        ),
        sa.Column("locked_by", sa.String(16), nullable=False),
        sa.Column("reason", sa.VARBINARY(1020).with_variant(sa.BLOB(), "sqlite")),
        sa.Column("created_by", sa.String(255), nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        *(
            sa.UniqueConstraint(column, "locked_by", name=f"uniq_address_locks0{column}0locked_by")
            for column in tables
        ),
        mysql_engine="InnoDB",
    )
