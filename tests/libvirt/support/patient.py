"""A user who allows for guests that boot under emulation, on a busy machine."""

from tests.support.user import User
from tests.support.waiting import eventually

# Longer than Nova waits for a plug event, so that a missing one shows as Nova's own error.
TIMEOUT = 300


class PatientUser(User):
    def _wait_idle(self, server):
        eventually(lambda: not self._busy(server), TIMEOUT)

    def wait(self, server, status):
        # A new server is in no cell at first, and so doesn't show as busy.
        eventually(lambda: self._busy(server) or self.show(server)["status"] != "BUILD", TIMEOUT)
        self._wait_idle(server)
        return super().wait(server, status)

    def wait_gone(self, server):
        self._wait_idle(server)
        super().wait_gone(server)
