"""Random sequences of actions on the real cloud, against a simple model."""

import hypothesis
import pytest
from hypothesis import strategies

from tests.support.user import ok, refusal


class Model:
    """A server's ports, its flag in Nova and its row in Neutron. Each method is an action."""

    def __init__(self, alice, admin, commands):
        self.alice, self.admin, self.commands = alice, admin, commands
        self.free = []
        self._boot()

    def _boot(self):
        self.server = self.alice.boot([{"port": self._free_port()}])
        self.flag = self.row = False

    def _free_port(self):
        return self.free.pop() if self.free else self.alice.new_port()

    def lock(self):
        self.alice.lock(self.server)
        self.flag = self.row = True

    def unlock(self):
        self.alice.unlock(self.server)
        self.flag = self.row = False

    def attach(self):
        self.server.ports.append(self.admin.attach(self.server, port_id=self._free_port()))

    def detach(self):
        if self.server.ports:
            self.free.append(self.server.ports.pop())
            self.admin.detach(self.server, self.free[-1])

    def break_glass(self):
        response = self.admin.neutron.delete(f"/port-locks/{self.server.id}")
        assert response.status_code == (204 if self.row else 404)
        self.row = False

    def sync(self):
        report = self.commands.sync_json("--instance", self.server.id)
        assert (report["added"], report["released"]) == (self.flag and not self.row, 0)
        self.row = self.flag

    def delete(self):
        self.admin.delete(self.server)
        self.admin.assert_nothing_left(self.server)
        self.free += self.server.ports
        self._boot()

    def check(self):
        expected = dict.fromkeys(self.server.ports, self.row) | dict.fromkeys(self.free, False)
        assert {p["id"]: p["locked"] for p in self.alice.ports(id=list(expected))} == expected
        assert self.alice.show(self.server)["locked"] == self.flag
        for port, locked in expected.items():
            (refusal if locked else ok)(self.alice.update_port(port, admin_state_up=not locked))


# Every run takes every action; chance picks the order.
ACTIONS = ["lock", "attach", "break_glass", "sync", "detach", "unlock", "lock", "delete", "lock"]


@pytest.mark.full
@hypothesis.settings(max_examples=4, phases=[hypothesis.Phase.generate])
@hypothesis.given(strategies.permutations(ACTIONS))
@pytest.mark.long
def test_after_every_action_the_cloud_matches_the_model(alice, admin, commands, actions):
    model = Model(alice, admin, commands)
    for action in actions:
        getattr(model, action)()
        model.check()
