"""Find what a waiver or an address lock names, and whose it is. Internal."""

from __future__ import annotations

from typing import NamedTuple

import sqlalchemy as sa
from neutron_lib.context import Context

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.db import models as model
from nova_port_lock.neutron.db import reads as database

_BY_ID = {
    type_: sa.select(table.c.id, table.c.project_id).where(table.c.id == sa.bindparam("id"))
    for type_, table in {
        "port": model.ports,
        "network": upstream.networks,
        "subnet": upstream.subnets,
        "router": upstream.routers,
        "security_group": upstream.security_groups,
        "floatingip": upstream.floating_ips,
        "server": model.locks,
    }.items()
}


class Subject(NamedTuple):
    # As it is stored, whatever case the request spelled it in.
    id: str | None
    project_id: str | None


def find(context: Context, resource_type: str, resource_id: str | None) -> Subject | None:
    """A row of Neutron's, or a server's lock, in any project."""
    resource_id = resource_id and resource_id.lower()
    if row := database.first(context, _BY_ID[resource_type], id=resource_id):
        return Subject(row.id, row.project_id or None)
    return None
