"""The table of address locks."""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa
from neutron_lib.db import model_base
from sqlalchemy import orm

from nova_port_lock import api
from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.db.models import Utf8, ports


def _reference(table: str) -> sa.Column[str]:
    # The database takes a lock away with its resource, so none is ever left on nothing.
    return sa.Column(sa.String(36), sa.ForeignKey(f"{table}.id", ondelete="CASCADE"))


class AddressLock(model_base.BASEV2):
    __tablename__ = "address_locks"

    id = sa.Column(sa.String(36), primary_key=True)
    # Stale once a site has moved the resource by SQL, so `project_id` asks the resource.
    first_project_id = sa.Column("project_id", sa.String(255), nullable=False, index=True)
    # One of the three is set.
    floatingip_id = _reference("floatingips")
    port_id = _reference("ports")
    router_id = _reference("routers")
    locked_by = sa.Column(sa.String(16), nullable=False)
    reason = sa.Column(Utf8())  # type: ignore[var-annotated]
    created_by = sa.Column(sa.String(255), nullable=False)
    created_at = sa.Column(sa.DateTime, nullable=False)

    __table_args__ = (
        *(
            sa.UniqueConstraint(column, "locked_by", name=f"uniq_address_locks0{column}0locked_by")
            for column in ("floatingip_id", "port_id", "router_id")
        ),
        model_base.BASEV2.__table_args__,
    )


table: Any = AddressLock.__table__
# The column for each type of resource.
REFERENCES = {type_: table.c[f"{type_}_id"] for type_ in api.ADDRESS_LOCK_TYPES}


PROJECT = sa.func.coalesce(
    *(
        sa.select(resource.c.project_id)
        .where(resource.c.id == REFERENCES[type_])
        .correlate(table)
        .scalar_subquery()
        for type_, resource in {
            "floatingip": upstream.floating_ips.alias(),
            "port": ports.alias(),
            "router": upstream.routers.alias(),
        }.items()
    ),
    table.c.project_id,
)
AddressLock.project_id = orm.column_property(PROJECT.label("present_project_id"))
AddressLock.tenant_id = orm.synonym("project_id")
SELECT = sa.select(*(c for c in table.c if c.name != "project_id"), PROJECT.label("project_id"))


def resource_of(row: Any) -> tuple[str, str]:
    """The type and the id of what a row locks."""
    ids = {type_: getattr(row, column.name) for type_, column in REFERENCES.items()}
    return next((type_, id_) for type_, id_ in ids.items() if id_)
