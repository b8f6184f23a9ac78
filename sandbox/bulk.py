"""Put many servers and ports into the databases with SQL, where booting would take hours."""

import contextlib
import dataclasses
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from sandbox.cloud import Cloud

_CHUNK = 5000


@dataclasses.dataclass
class Server:
    cell: str
    project_id: str
    locked: bool = True
    reason: str | None = None
    id: str = dataclasses.field(default_factory=lambda: str(uuid.uuid4()))


def _insert(connection: sa.Connection, name: str, rows: Iterable[Mapping[str, Any]]) -> None:
    listed = list(rows)
    if listed:
        connection.execute(sa.table(name, *map(sa.column, listed[0])).insert(), listed)


def _chunks(servers: Sequence[Server]) -> Iterator[Sequence[Server]]:
    return (servers[start : start + _CHUNK] for start in range(0, len(servers), _CHUNK))


def add_servers(cloud: Cloud, servers: Sequence[Server]) -> None:
    cell_ids = {cell: number for number, cell in enumerate(cloud.site.cells, 1)}
    for chunk in _chunks(servers):
        for cell in {server.cell for server in chunk}:
            with cloud.database(f"nova_{cell}").begin() as connection:
                _add_to_cell(connection, [server for server in chunk if server.cell == cell])
        mappings = (
            {
                "instance_uuid": server.id,
                "cell_id": cell_ids[server.cell],
                "project_id": server.project_id,
                "queued_for_delete": False,
            }
            for server in chunk
        )
        with cloud.database("nova_api").begin() as connection:
            _insert(connection, "instance_mappings", mappings)


def _add_to_cell(connection: sa.Connection, servers: Sequence[Server]) -> None:
    instances = (
        {
            "uuid": server.id,
            "project_id": server.project_id,
            "locked": server.locked,
            "locked_by": "owner" if server.locked else None,
            "vm_state": "active",
            "hidden": False,
            "deleted": 0,
        }
        for server in servers
    )
    _insert(connection, "instances", instances)
    reasons = (
        {"instance_uuid": server.id, "key": "locked_reason", "value": server.reason, "deleted": 0}
        for server in servers
        if server.reason
    )
    _insert(connection, "instance_system_metadata", reasons)


def add_ports(cloud: Cloud, servers: Sequence[Server], network_id: str, each: int) -> None:
    """Give each server `each` ports, with no address."""
    with contextlib.closing(cloud.database("neutron").connect()) as connection:
        last = connection.exec_driver_sql("SELECT MAX(id) FROM standardattributes").scalar_one()
        for chunk in _chunks(servers):
            owners = [server for server in chunk for _ in range(each)]
            ports = [
                {
                    "id": str(uuid.uuid4()),
                    "standard_attr_id": number,
                    "project_id": server.project_id,
                    "network_id": network_id,
                    "mac_address": "fa:17:" + number.to_bytes(4, "big").hex(":"),
                    "name": "",
                    "admin_state_up": True,
                    "status": "ACTIVE",
                    "device_id": server.id,
                    "device_owner": "compute:nova",
                }
                for number, server in enumerate(owners, last + 1)
            ]
            last += len(ports)
            attributes = ({"id": p["standard_attr_id"], "resource_type": "ports"} for p in ports)
            bindings = ({"port_id": p["id"], "host": "", "vif_type": "unbound"} for p in ports)
            _insert(connection, "standardattributes", attributes)
            _insert(connection, "ports", ports)
            _insert(connection, "ml2_port_bindings", bindings)
            connection.commit()
