"""Steer the sandbox's compute hosts."""

import contextlib

from tests.support.user import new_id, ok
from tests.support.waiting import eventually

HOST = "OS-EXT-SRV-ATTR:host"


def compute_service(admin, host):
    (found,) = ok(admin.nova.get(f"/os-services?binary=nova-compute&host={host}"))["services"]
    return f"/os-services/{found['id']}"


def migrations_settle(admin, server):
    def settled():
        found = ok(admin.nova.get(f"/os-migrations?instance_uuid={server.id}"))["migrations"]
        return {each["status"] for each in found} <= {"completed", "confirmed", "done", "reverted"}

    eventually(settled)


@contextlib.contextmanager
def forced_down(admin, host):
    path = compute_service(admin, host)
    ok(admin.nova.put(path, json={"forced_down": True}))
    try:
        yield
    finally:
        # Nova refuses this while it has an evacuation from the host on record.
        for cell in admin.cloud.site.cells:
            with admin.cloud.database(f"nova_{cell}").begin() as connection:
                connection.exec_driver_sql(
                    "UPDATE migrations SET status = 'completed' WHERE status = 'done'"
                )
        ok(admin.nova.put(path, json={"forced_down": False}))


@contextlib.contextmanager
def only_on(admin, *hosts):
    others = [compute_service(admin, h) for h in admin.cloud.site.computes if h not in hosts]
    for path in others:
        ok(admin.nova.put(path, json={"status": "disabled"}))
    try:
        yield
    finally:
        for path in others:
            ok(admin.nova.put(path, json={"status": "enabled"}))


@contextlib.contextmanager
def held_in_build(alice, then):
    """A server whose ports are made, and whose build then goes on, aborts or reschedules."""
    name = f"held-{new_id()[:8]}"
    cue = alice.cloud.site.root / "control" / f"build-{name}"
    cue.write_text("hold")
    server = alice.start_boot(name=name)
    server.ports = eventually(
        lambda: [port["id"] for port in alice.ports(device_id=server.id) if port["device_owner"]]
    )
    yield server
    cue.write_text(then)
