"""Which ports are locked, and how to find a port with its lock: one indexed statement each.

Importing this makes every port query use the lock table, so only the plugin may.
"""

from __future__ import annotations

from collections.abc import Set
from typing import NamedTuple

import sqlalchemy as sa
from neutron_lib.constants import ACTIVE, DEVICE_OWNER_COMPUTE_PREFIX
from neutron_lib.context import Context
from sqlalchemy import orm

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.db import address_locks, reads
from nova_port_lock.neutron.db.models import PortLock, locks
from nova_port_lock.neutron.db.reads import ID, Column, Condition
from nova_port_lock.neutron.upstream import floating_ips, ports, subports, trunks


class Port(NamedTuple):
    id: str
    project_id: str
    device_id: str
    device_owner: str
    # The locked server that it belongs to, itself or as a subport.
    locked_server: str | None = None
    # The locked server that its device_id would name after the request.
    next_locked_server: str | None = None
    # Whether it has an address lock, or carries the address of something that has one.
    has_locked_address: bool = False

    @property
    def has_compute_owner(self) -> bool:
        return self.device_owner.lower().startswith(DEVICE_OWNER_COMPUTE_PREFIX)


def has_compute_owner(port: sa.FromClause) -> Condition:
    """As Port has it, in SQL. By bytes: to MySQL's LIKE, an accent makes no difference."""
    prefix: str = DEVICE_OWNER_COMPUTE_PREFIX
    start = sa.func.substr(port.c.device_owner, 1, len(prefix))
    return sa.func.hex(sa.func.lower(start)) == prefix.encode().hex().upper()


def _names(lock: sa.FromClause, port: sa.FromClause) -> Condition:
    return sa.and_(lock.c.id == port.c.device_id, lock.c.project_id == port.c.project_id)


def _is_bound(port: sa.FromClause) -> Condition:
    """Whether it has a host, which only Nova or an admin can give or take."""
    binding = upstream.bindings.alias()
    has_host = binding.c.port_id == port.c.id, binding.c.status == ACTIVE, binding.c.host != ""
    return sa.exists().where(*has_host).correlate_except(binding)


def covers(lock: sa.FromClause, port: sa.FromClause) -> Condition:
    """The definition of a locked port. Nova finds a server's ports by device_id alone.

    Before Nova deletes one, it clears both the owner and the host.
    """
    # By length: to MySQL, a space equals the empty text.
    has_owner = sa.func.length(port.c.device_owner) > 0
    return _names(lock, port) & (has_owner | _is_bound(port))


def _lock_of_trunk(trunk_id: Column) -> Column:
    lock, trunk, parent = locks.alias(), trunks.alias(), ports.alias()
    return (
        sa.select(lock.c.id)
        .join_from(trunk, parent, parent.c.id == trunk.c.port_id)
        .join(lock, covers(lock, parent))
        .where(trunk.c.id == trunk_id)
        .correlate_except(lock, trunk, parent)
        .scalar_subquery()
    )


def _lock_of_port() -> Column:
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
# In a query on locks: whether a port of another project names the server.
HAS_FOREIGN_PORT = sa.exists().where(
    ports.c.device_id == locks.c.id, ports.c.project_id != locks.c.project_id
)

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


def is_locked(port: upstream.Port) -> bool:
    """Whether a port that Neutron has loaded is locked."""
    # The device is checked again, as it may have changed since the join was loaded.
    if port.port_lock is not None and port.port_lock.id == port.device_id.strip().lower():
        hosts = (binding.host for binding in port.port_bindings if binding.status == ACTIVE)
        if port.device_owner or any(hosts):
            return True
    return port.sub_port is not None and port.sub_port.locked_server is not None


_NEXT_LOCKED_SERVER = (
    sa.select(locks.c.id)
    .where(
        locks.c.id == sa.func.coalesce(sa.bindparam("next", type_=sa.String), ports.c.device_id),
        locks.c.project_id == ports.c.project_id,
    )
    .scalar_subquery()
)
_PORT = sa.select(
    ports.c.id, ports.c.project_id, ports.c.device_id, ports.c.device_owner, LOCKED_SERVER
).select_from(ports)
_BY_ID = _PORT.add_columns(_NEXT_LOCKED_SERVER, address_locks.ON_PORT).where(ports.c.id == ID)
_BY_TRUNK = _PORT.join(trunks, trunks.c.port_id == ports.c.id).where(trunks.c.id == ID)
_BY_FLOATING_IP = (
    _PORT.add_columns(floating_ips.c.fixed_ip_address, floating_ips.c.router_id)
    .join(floating_ips, floating_ips.c.fixed_port_id == ports.c.id)
    .where(floating_ips.c.id == ID)
)
_OF_SERVER = sa.select(ports.c.id).where(
    ports.c.device_id == ID, ports.c.project_id == reads.PROJECT
)
_NOT_COVERED = sa.select(locks.c.id, ports.c.id).where(
    locks.c.id.in_(reads.IDS),
    ports.c.device_id == locks.c.id,
    ~covers(locks, ports),
    # A stranger can write the server's id on a spare port.
    _names(locks, ports) | _is_bound(ports),
)
_BINDING = sa.select(upstream.bindings.c.host).where(
    upstream.bindings.c.port_id == ID, upstream.bindings.c.host == sa.bindparam("host")
)


def has_binding(context: Context, port_id: str | None, host: str) -> bool:
    return bool(reads.rows(context, _BINDING, id=port_id, host=host))


def not_covered(context: Context, lock_ids: Set[str]) -> list[tuple[str, str]]:
    """Each port that Nova counts as a locked server's but that is not locked, after its lock."""
    return [
        (lock_id, port_id) for lock_id, port_id in reads.rows(context, _NOT_COVERED, ids=lock_ids)
    ]


def get(context: Context, port_id: str, next_device_id: str | None = None) -> Port | None:
    row = reads.first(context, _BY_ID, id=port_id, next=next_device_id)
    return Port(*row) if row else None


def parent_of_trunk(context: Context, trunk_id: str) -> Port | None:
    row = reads.first(context, _BY_TRUNK, id=trunk_id)
    return Port(*row) if row else None


def behind_floating_ip(context: Context, floating_ip_id: str) -> tuple[Port, dict[str, str]] | None:
    """The port that a floating IP points to, and the attributes that make it so."""
    row = reads.first(context, _BY_FLOATING_IP, id=floating_ip_id)
    if row is None:
        return None
    *port, address, router_id = row
    return Port(*port), {"port_id": row.id, "fixed_ip_address": address, "router_id": router_id}


def of_server(context: Context, server_id: str, project_id: str | None) -> set[str]:
    """The ids of a server's ports in one project. Anyone can name it on a port of their own."""
    return reads.values(context, _OF_SERVER, id=server_id, project=project_id)
