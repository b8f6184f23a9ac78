"""The operations of a server's life. Each is one request to Nova."""

import dataclasses
from collections.abc import Callable

from tests.support.user import new_id, ok
from tests.support.waiting import eventually


@dataclasses.dataclass
class Subject:
    """A server with one port, which its owner made if `own_port`."""

    id: str = None
    port: str = None
    own_port: bool = False


@dataclasses.dataclass
class Attempt:
    """What an operation is given. Its request carries `headers`, by which a fault finds it."""

    lab: object
    subject: Subject
    headers: dict
    locked: bool = False

    @property
    def path(self):
        return f"/servers/{self.subject.id}"

    def send(self, method, path="", body=None):
        # An admin's requests pass Nova's own lock, so one stock run serves for both.
        nova = self.lab.admin.nova
        return nova.request(self.path + path, method, json=body, headers=self.headers)

    def act(self, action, arguments=None):
        return self.send("POST", "/action", {action: arguments})

    @property
    def other_host(self):
        here = self.lab.records.instance(self.subject.id).host
        return "compute2" if here == "compute1" else "compute1"


@dataclasses.dataclass(frozen=True)
class Operation:
    name: str
    run: Callable
    # The operation that brings a server to where this one starts.
    after: "Operation" = None
    # Whether it needs several computes.
    full: bool = False
    # Hosts that are forced down, or disabled, while it runs.
    down: str = None
    only_on: tuple = ()
    # Whether the server must be on compute1.
    from_compute1: bool = False


def _boot(own_port=False, then="go", host="compute1"):
    def run(attempt):
        lab, subject = attempt.lab, attempt.subject
        name = f"vm-{new_id()[:8]}"
        cue = lab.cloud.site.root / "control" / f"build-{name}"
        cue.write_text("hold" if attempt.locked else then)
        subject.own_port = own_port
        subject.port = lab.alice.new_port(lab.network) if own_port else None
        body = {"name": name, "flavorRef": "small", "imageRef": lab.image}
        body["networks"] = [{"port": subject.port} if own_port else {"uuid": lab.network}]
        body |= {"host": host} if host else {}
        response = lab.alice.nova.post("/servers", json={"server": body}, headers=attempt.headers)
        if response.ok:
            subject.id = response.json()["server"]["id"]
        if response.ok and attempt.locked:
            # Until a server is mapped to its cell, stock Nova answers a lock with a 500.
            eventually(lambda: lab.records.is_mapped(subject.id))
            ok(lab.alice.act(subject, "lock"))
            cue.write_text(then)
        return response

    return run


def _attach_new_port(attempt):
    body = {"interfaceAttachment": {"net_id": attempt.lab.network}}
    return attempt.send("POST", "/os-interface", body)


def _attach_own_port(attempt):
    attempt.subject.port = attempt.lab.alice.new_port(attempt.lab.network)
    attempt.subject.own_port = True
    body = {"interfaceAttachment": {"port_id": attempt.subject.port}}
    return attempt.send("POST", "/os-interface", body)


def _detach(attempt):
    return attempt.send("DELETE", f"/os-interface/{attempt.subject.port}")


def _delete(attempt):
    return attempt.send("DELETE")


def _live_migrate(attempt):
    return attempt.act("os-migrateLive", {"host": attempt.other_host, "block_migration": "auto"})


def _action(name, arguments=None):
    return lambda attempt: attempt.act(name, arguments)


BOOT = Operation("boot", _boot())
BOOT_OWN = Operation("boot-on-own-port", _boot(own_port=True))
DETACH = Operation("detach", _detach, BOOT)
SHELVE = Operation("shelve", _action("shelve"), BOOT)
MIGRATE = Operation("migrate", lambda a: a.act("migrate", {"host": a.other_host}), BOOT, full=True)
CROSS = Operation("migrate-across-cells", _action("migrate", {"host": "compute3"}), BOOT, full=True)
_CELL1 = ("compute1", "compute2")

ALL = [
    BOOT,
    BOOT_OWN,
    Operation("failed-build", _boot(then="abort")),
    Operation("reschedule", _boot(then="reschedule", host=None), full=True, only_on=_CELL1),
    DETACH,
    Operation("detach-own-port", _detach, BOOT_OWN),
    Operation("attach", _attach_new_port, DETACH),
    Operation("attach-own-port", _attach_own_port, DETACH),
    Operation("hard-reboot", _action("reboot", {"type": "HARD"}), BOOT),
    Operation("rebuild", lambda a: a.act("rebuild", {"imageRef": a.lab.image}), BOOT),
    SHELVE,
    Operation("unshelve", _action("unshelve"), SHELVE),
    Operation("live-migrate", _live_migrate, BOOT, full=True),
    MIGRATE,
    Operation("confirm", _action("confirmResize"), MIGRATE, full=True),
    Operation("revert", _action("revertResize"), MIGRATE, full=True),
    CROSS,
    Operation("confirm-across-cells", _action("confirmResize"), CROSS, full=True),
    Operation("revert-across-cells", _action("revertResize"), CROSS, full=True),
    Operation(
        "evacuate",
        _action("evacuate", {"host": "compute2"}),
        BOOT,
        full=True,
        down="compute1",
        from_compute1=True,
    ),
    Operation("delete", _delete, BOOT),
    Operation("delete-with-own-port", _delete, BOOT_OWN),
    Operation("delete-with-the-host-down", _delete, BOOT, down="compute1", from_compute1=True),
]
