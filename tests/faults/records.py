"""What Nova's and Neutron's databases say of a server. By SQL, which costs them nothing."""

import dataclasses
import json
import time

import sqlalchemy as sa

_INSTANCE = """
    SELECT vm_state, task_state, host, i.deleted, locked, network_info FROM instances i
    LEFT JOIN instance_info_caches ON instance_uuid = uuid
    WHERE uuid = :server AND NOT hidden"""
_EVENTS = """
    SELECT event, result FROM instance_actions_events JOIN instance_actions a ON a.id = action_id
    WHERE instance_uuid = :server AND request_id = :request"""
_MOVING = """
    SELECT status FROM migrations WHERE instance_uuid = :server AND status NOT IN
    ('completed', 'confirmed', 'done', 'error', 'failed', 'finished', 'reverted')"""
_PORTS = "SELECT id, device_id, device_owner FROM ports WHERE device_id = :server OR id = :port"
_BINDINGS = "SELECT host, status, vif_type FROM ml2_port_bindings WHERE port_id = :port"
_MAPPED = "SELECT 1 FROM instance_mappings WHERE instance_uuid = :server AND cell_id IS NOT NULL"
_LOCK = "SELECT 1 FROM port_locks WHERE id = :server"

# Nova hands work on by messages, so it is done only if it looks done for a moment.
_STILL = 0.9
# After some faults Nova leaves a task or a migration open for ever.
_STUCK = 20
# A build waits its turn at the scheduler and the compute, and changes no row meanwhile.
_STUCK_BUILDING = 90
_LIMIT = 400
_POLL = 0.5


@dataclasses.dataclass(frozen=True)
class State:
    """With no id or host name in it, so that two servers can be compared."""

    cell: str
    status: str
    task: str
    on_a_host: bool
    interfaces: int
    ports: tuple


class Records:
    def __init__(self, cloud):
        site = cloud.site
        self._cells = site.cells
        self._engines = {
            name: sa.create_engine(site.database_url(name), isolation_level="AUTOCOMMIT")
            for name in ("neutron", "nova_api", *(f"nova_{cell}" for cell in site.cells))
        }

    def _rows(self, database, query, **values):
        with self._engines[database].connect() as connection:
            return connection.execute(sa.text(query), values).all()

    def _in_cells(self, query, **values):
        return [
            (cell, row)
            for cell in self._cells
            for row in self._rows(f"nova_{cell}", query, **values)
        ]

    def _copy(self, server_id):
        """The cell and the row. A move between cells leaves a deleted copy behind."""
        copies = self._in_cells(_INSTANCE, server=server_id)
        return min(copies, key=lambda copy: copy[1].deleted, default=(None, None))

    def instance(self, server_id):
        return self._copy(server_id)[1]

    def is_mapped(self, server_id):
        return bool(self._rows("nova_api", _MAPPED, server=server_id))

    def has_port_lock(self, server_id):
        return bool(self._rows("neutron", _LOCK, server=server_id))

    def port_ids(self, server_id):
        return [port.id for port in self._rows("neutron", _PORTS, server=server_id, port="")]

    def failed_events(self, server_id, request_id):
        events = self._in_cells(_EVENTS, server=server_id, request=request_id)
        return tuple(sorted({row.event for _, row in events if row.result == "Error"}))

    def state(self, server_id, port_id):
        """Of the server, of all that have its device_id, and of one more port."""
        cell, row = self._copy(server_id)
        host = row.host if row else None

        def describe(port):
            bindings = sorted(
                ("its host" if each.host == host else "another" if each.host else "none", *each[1:])
                for each in self._rows("neutron", _BINDINGS, port=port.id)
            )
            return port.device_id == server_id, port.device_owner, tuple(bindings)

        found = self._rows("neutron", _PORTS, server=server_id or "none", port=port_id or "")
        ports = tuple(sorted(map(describe, found)))
        if row is None or row.deleted:
            return State(None, "gone", None, False, 0, ports)
        interfaces = len(json.loads(row.network_info or "[]"))
        return State(cell, row.vm_state, row.task_state, bool(host), interfaces, ports)

    def wait_until_done(self, server_id, request_id, accepted):
        """`accepted`: the API has handed the request on, so some service must yet take it up."""
        start = since = time.monotonic()
        last = None
        while True:
            cell, row = self._copy(server_id)
            events = [e for _, e in self._in_cells(_EVENTS, server=server_id, request=request_id)]
            moving = row and self._rows(f"nova_{cell}", _MOVING, server=server_id)
            now, seen = time.monotonic(), (row, events, moving)
            if seen != last:
                since, last = now, seen
            over = row is not None and (row.deleted or row.vm_state == "error")
            busy = row is None or (not row.deleted and (row.task_state or moving))
            waiting = accepted and not events and not over
            # Of two events with one name, as after a reschedule, Nova closes only the first.
            running = {e.event for e in events} - {e.event for e in events if e.result}
            # A move across cells that has failed may leave an event open for ever.
            may_end = not running or (row and row.vm_state == "error")
            rest = _STUCK if busy or waiting or running else _STILL
            if row and row.vm_state == "building":
                rest = _STUCK_BUILDING
            if may_end and now - since > rest:
                return
            assert now - start < _LIMIT, f"server {server_id} never came to rest: {seen}"
            time.sleep(_POLL)
