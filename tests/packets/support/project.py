"""The layout, built on a cloud and wired to guests."""

import contextlib

from sandbox.packets.guest import Guest
from tests.packets.support import calls, layout
from tests.support.user import User, ok


class Project:
    def __init__(self, owner, admin, switch):
        self.owner, self.admin, self.switch = owner, admin, switch
        self._service = User(owner.cloud, "octavia")
        self._locked = False
        self.names = {"project": owner.project, "stranger": admin.project}
        for user, parts in ((admin, layout.ADMINS_PARTS), (owner, layout.PARTS)):
            for part in parts.values():
                ok(self.send(user, part))
        self.servers = {
            name: owner.start_boot([{"port": self.names[name]["id"]}]) for name in layout.SERVERS
        }
        for server in self.servers.values():
            owner.wait(server, "ACTIVE")
        self.guests = {name: Guest(switch, mac) for name, mac in layout.MACS.items()}
        self._cables = {name: self.guests[name].cable for name in layout.SERVERS}
        vlan = layout.SUBPORT["segmentation_id"]
        self._cables["app"] = switch.split_vlans(
            {0: self.guests["app"].cable, vlan: self.guests["pod"].cable}
        )
        for name in layout.SERVERS:
            self.plug(name)

    def plug(self, name):
        self.switch.unplug(self._cables[name])
        self.switch.plug(self._cables[name], self.read(f"/ports/{{{name}}}"))

    def close(self):
        for cable in self._cables.values():
            self.switch.unplug(cable)
        for guest in self.guests.values():
            guest.close()

    def user(self, role):
        return {"owner": self.owner, "admin": self.admin}[role]

    def fill(self, template):
        return calls.fill(template, self.names)

    def send(self, user, call, **options):
        response = user.neutron.request(
            self.fill(call.path), call.method, json=self.fill(call.body), **options
        )
        if response.ok and call.name:
            self.names[call.name] = calls.unwrap(response.json())
        return response

    def as_owner(self, call):
        ok(self.send(self.owner, call))

    def read(self, path):
        return calls.unwrap(ok(self.admin.neutron.get(self.fill(path))))

    def run(self, *steps):
        """Send each call past any lock, as a service may. Call each function with this project."""
        headers = {"X-Service-Token": self._service.session.get_token()}
        for step in steps:
            if callable(step):
                step(self)
            else:
                ok(self.send(self.admin, step, headers=headers))

    @contextlib.contextmanager
    def trying(self, user, call, undo=None):
        """Yields the answer. What succeeded is undone afterwards, by `undo` or by its opposite."""
        if undo is None and call.method == "PUT":
            ((kind, fields),) = call.body.items()
            before = self.read(call.path)
            undo = [calls.Call("PUT", call.path, {kind: {key: before[key] for key in fields}})]
        response = self.send(user, call)
        if undo is None and call.method == "POST" and response.ok:
            undo = [calls.delete(f"{call.path}/{calls.unwrap(response.json())}")]
        try:
            yield response
        finally:
            if response.ok:
                self.run(*undo or [])

    @contextlib.contextmanager
    def prepared(self, case):
        """With the case's harmless first steps taken."""
        with contextlib.ExitStack() as stack:
            for step in case.first:
                if callable(step):
                    stack.enter_context(step(self))
                    continue
                call, undo = step if isinstance(step, tuple) else (step, None)
                user = self.admin if call.method == "GET" else self.user(case.by)
                ok(stack.enter_context(self.trying(user, call, undo)))
            yield

    def set_locked(self, locked):
        if locked != self._locked:
            for name in layout.LOCKED_SERVERS:
                if locked:
                    self.owner.lock(self.servers[name], "payroll run")
                else:
                    self.owner.unlock(self.servers[name])
            self._locked = locked
