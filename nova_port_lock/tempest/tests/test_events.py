"""What the history tells a tenant."""

from tempest.lib import decorators

from nova_port_lock import api
from nova_port_lock.tempest.tests import base


class EventTest(base.PortLockTest):
    needs_enforced = "port_protection"

    @decorators.idempotent_id("3d8e61b2-c47a-4e05-9f38-62a1b7d0e594")
    def test_a_refusal_and_a_waived_change_outlive_the_waiver_and_the_lock(self) -> None:
        server, port = self.boot()
        self.lock(server)
        update = self.owner.ports_client.update_port
        self.assert_refused(api.PORT_LOCKED, server, update, port, admin_state_up=False)
        waiver = self.waive(self.locks, "port", port, allow=["admin_state_up"])
        update(port, admin_state_up=False)

        self.locks.delete_waiver(waiver)
        self.unlock(server)

        # A page for each, so that the links between pages are followed too.
        events = self.locks.list_all(api.EVENTS, server=server, limit=1)
        outcomes = [(each["outcome"], each["waiver"]) for each in events]
        self.assertCountEqual([("refused", None), ("waived", waiver)], outcomes)
        for each in events:
            self.assertEqual(self.owner.credentials.user_id, each["user_id"])
            self.assertEqual((port, ["admin_state_up"]), (each["resource_id"], each["attributes"]))
