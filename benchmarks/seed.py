"""Grow the cloud with SQL. MariaDB makes the rows itself, from their numbers."""

import contextlib
from collections.abc import Iterator

from sandbox.cloud import Cloud

PORTS_PER_SERVER = 2
LOCKED_ONE_IN = 10
_PROJECTS = 1000
_CHUNK = 50_000
_DAY = 86_400
# Clear of the ids that Neutron has given out.
_FIRST_ATTRIBUTE_ID = 10**7


def _uuid(of: str) -> str:
    """An expression for a random-looking UUID, the same in every database."""
    text = f"MD5({of})"
    for position in (21, 17, 13, 9):
        text = f"INSERT({text}, {position}, 0, '-')"
    return text


def _run(cloud: Cloud, database: str, *statements: str) -> None:
    with cloud.database(database).begin() as connection:
        # The rows are consistent as they are made, so the checks would only cost time.
        connection.exec_driver_sql("SET foreign_key_checks = 0")
        for statement in statements:
            connection.exec_driver_sql(statement)


def _project(server: str) -> str:
    return f"MD5(CONCAT('project', {server} MOD {_PROJECTS - 1}))"


def _add_servers(cloud: Cloud, numbers: range) -> None:
    rows = f"FROM seq_{numbers[0]}_to_{numbers[-1]}"
    server, project = _uuid("seq"), _project("seq")
    locked, cell = f"seq MOD {LOCKED_ONE_IN} = 0", f"1 + seq DIV {LOCKED_ONE_IN} MOD 2"
    add_metadata = "INSERT INTO instance_system_metadata (instance_uuid, `key`, value, deleted)"
    for number in (1, 2):
        mine = f"{rows} WHERE {cell} = {number}"
        _run(
            cloud,
            f"nova_cell{number}",
            "INSERT INTO instances (uuid, project_id, locked, locked_by, vm_state, hidden, deleted)"
            f" SELECT {server}, {project}, {locked}, IF({locked}, 'owner', NULL), 'active', 0, 0"
            f" {mine}",
            f"{add_metadata} SELECT {server}, 'image_min_disk', '1', 0 {mine}",
            f"{add_metadata} SELECT {server}, 'locked_reason', 'production', 0 {mine} AND {locked}",
        )
    _run(
        cloud,
        "nova_api",
        "INSERT INTO instance_mappings (instance_uuid, cell_id, project_id, queued_for_delete)"
        f" SELECT {server}, 1 + {cell}, {project}, 0 {rows}",
    )


def _insert_ports(
    rows: str,
    first_attribute: int,
    port: str,
    project: str,
    network_id: str,
    server: str,
    owner: str = "compute:nova",
) -> list[str]:
    """`port`, `project` and `server` are expressions over the numbers in `rows`."""
    attribute = f"seq + {first_attribute}"
    mac = "INSERT(INSERT(INSERT(LPAD(HEX(seq), 8, '0'), 7, 0, ':'), 5, 0, ':'), 3, 0, ':')"
    return [
        "INSERT INTO standardattributes (id, resource_type, created_at, updated_at)"
        f" SELECT {attribute}, 'ports', NOW(), NOW() {rows}",
        "INSERT INTO ports (id, standard_attr_id, project_id, network_id, mac_address, name,"
        " admin_state_up, status, device_id, device_owner)"
        f" SELECT {port}, {attribute}, {project}, '{network_id}',"
        f" LOWER(CONCAT('fa:17:', {mac})), '', 1, 'DOWN', {server}, '{owner}' {rows}",
    ]


def _add_ports(cloud: Cloud, servers: range, network_id: str) -> None:
    rows = f"FROM seq_{servers[0] * PORTS_PER_SERVER}_to_{servers.stop * PORTS_PER_SERVER - 1}"
    port, server = _uuid("CONCAT('port', seq)"), f"(seq DIV {PORTS_PER_SERVER})"
    _run(
        cloud,
        "neutron",
        *_insert_ports(
            rows, _FIRST_ATTRIBUTE_ID, port, _project(server), network_id, _uuid(server)
        ),
        "INSERT INTO ml2_port_bindings (port_id, host, vif_type)"
        f" SELECT {port}, '', 'unbound' {rows}",
    )


def grow(cloud: Cloud, servers: int, network_id: str) -> None:
    """Add servers to the two cells, each with its ports. No lock goes into Neutron."""
    for start in range(0, servers, _CHUNK):
        numbers = range(start, min(start + _CHUNK, servers))
        _add_servers(cloud, numbers)
        _add_ports(cloud, numbers, network_id)


def forget_locks(cloud: Cloud) -> None:
    _run(cloud, "neutron", "TRUNCATE port_locks")


@contextlib.contextmanager
def a_tenth_unlocked(cloud: Cloud, servers: int) -> Iterator[int]:
    """In this block Nova has that many fewer locked servers, and Neutron wasn't told."""
    # Neighbours among the locked are in different cells, so two in twenty take from both.
    chosen = f"seq DIV {LOCKED_ONE_IN} MOD 20 < 2"
    ids = f"SELECT {_uuid('seq')} AS id FROM seq_0_to_{servers - 1}_step_{LOCKED_ONE_IN}"
    update = f"UPDATE ({ids} WHERE {chosen}) chosen JOIN instances ON uuid = chosen.id SET locked ="

    def set_locked(value: int) -> None:
        for cell in ("nova_cell1", "nova_cell2"):
            _run(cloud, cell, f"{update} {value}")

    set_locked(0)
    yield sum(number % 20 < 2 for number in range(servers // LOCKED_ONE_IN))
    set_locked(1)


def ports_of_locked_servers(cloud: Cloud, count: int) -> list[str]:
    port = _uuid(f"CONCAT('port', seq * {LOCKED_ONE_IN * PORTS_PER_SERVER})")
    with cloud.database("neutron").connect() as connection:
        return list(connection.exec_driver_sql(f"SELECT {port} FROM seq_1_to_{count}").scalars())


def give_memory(cloud: Cloud, gibibytes: int) -> None:
    """So that the databases fit in memory at both sizes, as on a real controller."""
    _run(cloud, "neutron", f"SET GLOBAL innodb_buffer_pool_size = {gibibytes * 2**30}")


def lock_ports_on(
    cloud: Cloud, count: int, number: int, project: str, network: str, subnet: str, group: str
) -> None:
    """That many locked servers with one port each, addressed from 10.NUMBER.0.0/16."""
    rows = f"FROM seq_2_to_{count + 1}"
    port, server = (_uuid(f"CONCAT('{kind}{number}:', seq)") for kind in ("port", "server"))
    _run(
        cloud,
        "neutron",
        *_insert_ports(rows, number * _FIRST_ATTRIBUTE_ID, port, f"'{project}'", network, server),
        "INSERT INTO ipallocations (port_id, ip_address, subnet_id, network_id)"
        f" SELECT {port}, INET_NTOA(INET_ATON('10.{number}.0.0') + seq), '{subnet}', '{network}'"
        f" {rows}",
        "INSERT INTO securitygroupportbindings (port_id, security_group_id)"
        f" SELECT {port}, '{group}' {rows}",
        "INSERT INTO port_locks (id, project_id, created_at, revision)"
        f" SELECT {server}, '{project}', NOW(), UUID() {rows}",
        # A real table has grown slowly enough for its statistics to follow.
        "ANALYZE TABLE ports, ipallocations, securitygroupportbindings, port_locks",
    )


def waive_servers(cloud: Cloud, count: int, number: int, user: str) -> None:
    """An owner's standing waiver for each of the first servers that `lock_ports_on` made."""
    server = _uuid(f"CONCAT('server{number}:', seq)")
    _run(
        cloud,
        "neutron",
        "INSERT INTO port_lock_waivers (id, project_id, resource_type, resource_id, user_id,"
        " reason, granted_by, created_by, created_at, revoked)"
        f" SELECT UUID(), project_id, 'server', id, '{user}', 'benchmark', 'owner', '{user}',"
        f" UTC_TIMESTAMP(), 0 FROM seq_2_to_{count + 1} JOIN port_locks ON id = {server}",
    )


def forget_waivers(cloud: Cloud) -> None:
    _run(cloud, "neutron", "TRUNCATE port_lock_waivers")


def forget_events(cloud: Cloud) -> None:
    _run(cloud, "neutron", "TRUNCATE port_lock_events")


def add_mesh(
    cloud: Cloud,
    size: int,
    routes: int,
    number: int,
    project: str,
    network: str,
    subnet: str,
    first: str,
) -> None:
    """Add routers beside the `first`, which has 10.NUMBER.0.1. Each routes to the next few."""
    others = f"FROM seq_2_to_{size}"
    router = f"IF(seq = 1, '{first}', {_uuid(f'CONCAT({number}, {size}, seq)')})"
    port, attribute = _uuid(f"CONCAT('port{number}:', seq)"), number * _FIRST_ATTRIBUTE_ID
    base, owner = f"INET_ATON('10.{number}.0.0')", "network:router_interface"
    _run(
        cloud,
        "neutron",
        "INSERT INTO standardattributes (id, resource_type, created_at, updated_at)"
        f" SELECT {attribute + size} + seq, 'routers', NOW(), NOW() {others}",
        "INSERT INTO routers (id, standard_attr_id, project_id, name, status, admin_state_up)"
        f" SELECT {router}, {attribute + size} + seq, '{project}', '', 'ACTIVE', 1 {others}",
        f"INSERT INTO router_extra_attributes (router_id) SELECT {router} {others}",
        *_insert_ports(others, attribute, port, f"'{project}'", network, router, owner),
        "INSERT INTO routerports (router_id, port_id, port_type)"
        f" SELECT {router}, {port}, '{owner}' {others}",
        "INSERT INTO ipallocations (port_id, ip_address, subnet_id, network_id)"
        f" SELECT {port}, INET_NTOA({base} + seq), '{subnet}', '{network}' {others}",
        "INSERT INTO routerroutes (router_id, destination, nexthop)"
        f" SELECT {router}, CONCAT('172.16.', step, '.0/24'),"
        f" INET_NTOA({base} + 1 + (seq - 1 + step) MOD {size})"
        f" FROM seq_1_to_{size}, (SELECT seq AS step FROM seq_1_to_{routes}) steps",
        "ANALYZE TABLE routers, routerports, routerroutes, ports, ipallocations",
    )


def add_waivers(cloud: Cloud, ended: int, live: int, project: str, resources: list[str]) -> None:
    """A colleague's, all in one project and on these few resources."""
    resource = "ELT(1 + seq MOD {}, {})".format(len(resources), ", ".join(map(repr, resources)))
    ends = f"UTC_TIMESTAMP() + INTERVAL IF(seq > {ended}, 86400, -60 * CAST(seq AS SIGNED)) SECOND"
    _run(
        cloud,
        "neutron",
        "INSERT INTO port_lock_waivers (id, project_id, resource_type, resource_id, user_id,"
        " reason, granted_by, created_by, created_at, expires_at, revoked)"
        f" SELECT {_uuid('seq')}, '{project}', 'network', {resource}, 'colleague', 'benchmark',"
        f" 'owner', 'colleague', LEAST(UTC_TIMESTAMP(), {ends} - INTERVAL 15 MINUTE), {ends}, 0"
        f" FROM seq_1_to_{ended + live}",
        "ANALYZE TABLE port_lock_waivers",
    )


def add_rules(
    cloud: Cloud, count: int, number: int, project: str, group: str, address_group: str
) -> None:
    """That many rules, each of which names the address group."""
    rows, attribute = f"FROM seq_1_to_{count}", f"seq + {(100 + number) * _FIRST_ATTRIBUTE_ID}"
    rule = _uuid(f"CONCAT('rule{number}:', seq)")
    _run(
        cloud,
        "neutron",
        "INSERT INTO standardattributes (id, resource_type, created_at, updated_at)"
        f" SELECT {attribute}, 'securitygrouprules', NOW(), NOW() {rows}",
        "INSERT INTO securitygrouprules (id, standard_attr_id, project_id, security_group_id,"
        " remote_address_group_id, direction, ethertype, protocol, port_range_min, port_range_max)"
        f" SELECT {rule}, {attribute}, '{project}', '{group}', '{address_group}',"
        f" 'ingress', 'IPv4', 'tcp', seq, seq {rows}",
        "ANALYZE TABLE securitygrouprules",
    )


def ids(cloud: Cloud, table: str, count: int, **where: str) -> list[str]:
    conditions = " AND ".join(f"{column} = '{value}'" for column, value in where.items())
    query = f"SELECT id FROM {table} WHERE {conditions} ORDER BY id LIMIT {count}"
    with cloud.database("neutron").connect() as connection:
        return list(connection.exec_driver_sql(query).scalars())


def share_out(cloud: Cloud, project: str, projects: int) -> None:
    """Give the project's locked servers, with their ports and waivers, to that many others."""
    _run(
        cloud,
        "neutron",
        *(
            f"UPDATE {table} SET project_id = MD5(CRC32({server}) MOD {projects})"
            f" WHERE project_id = '{project}' AND {condition}"
            for table, server, condition in (
                ("ports", "device_id", "device_owner = 'compute:nova'"),
                ("port_locks", "id", "TRUE"),
                ("port_lock_waivers", "resource_id", "resource_type = 'server'"),
            )
        ),
        "ANALYZE TABLE ports, port_locks, port_lock_waivers",
    )


def _add_events(cloud: Cloud, count: int, age: str, **columns: str) -> None:
    moment = f"UTC_TIMESTAMP() - INTERVAL {age} SECOND"
    columns |= {"action": "'update'", "resource_type": "'port'", "attributes": "'admin_state_up'"}
    columns |= {"`count`": "1", "first_at": moment, "last_at": moment}
    _run(
        cloud,
        "neutron",
        f"INSERT INTO port_lock_events (id, {', '.join(columns)})"
        f" SELECT {_uuid(f'CONCAT({count}, 0, seq)')}, {', '.join(columns.values())}"
        f" FROM seq_1_to_{count}",
        "ANALYZE TABLE port_lock_events",
    )


def add_old_events(cloud: Cloud, count: int, project: str, server: str, port: str) -> None:
    """From 85 days ago, and all alike."""
    alike = {"project_id": project, "server": server, "resource_id": port, "parent_id": port}
    alike |= {"outcome": "exempt", "user_id": "former"}
    _add_events(cloud, count, f"{85 * _DAY} + seq", **{name: repr(v) for name, v in alike.items()})


def add_events(cloud: Cloud, count: int, project: str) -> None:
    """Over the last 80 days, on 10,000 servers. Every other one is the project's."""
    give_memory(cloud, 2)
    port = _uuid("CONCAT('port', seq MOD 10000)")
    _add_events(
        cloud,
        count,
        f"({count} - seq) * {80 * _DAY} DIV {count}",
        project_id=f"IF(seq MOD 2, '{project}', {_project('seq')})",
        server=_uuid("seq MOD 10000"),
        resource_id=port,
        parent_id=port,
        outcome="ELT(1 + seq MOD 3, 'refused', 'audited', 'waived')",
        user_id="MD5(seq MOD 500)",
    )


def copy_to_other(cloud: Cloud, table: str, which: str = "") -> None:
    _run(
        cloud,
        "neutron",
        f"CREATE TABLE {table}_other LIKE {table}",
        f"INSERT INTO {table}_other SELECT * FROM {table} {which}",
        f"ANALYZE TABLE {table}_other",
    )


def swap_with_other(cloud: Cloud, table: str) -> None:
    rename = f"RENAME TABLE {table} TO aside, {table}_other TO {table}, aside TO {table}_other"
    # The read opens the table again, which is no part of what is timed.
    _run(cloud, "neutron", rename, f"SELECT id FROM {table} LIMIT 1")


def drop_other(cloud: Cloud, table: str) -> None:
    _run(cloud, "neutron", f"DROP TABLE {table}_other")
