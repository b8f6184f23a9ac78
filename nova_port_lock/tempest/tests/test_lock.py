"""What a lock does on every cloud that has both halves."""

from tempest.lib import decorators, exceptions

from nova_port_lock import api
from nova_port_lock.tempest.tests import base


class LockTest(base.PortLockTest):
    def _skip_unless_enforced(self) -> None:
        if reason := self.why_not_enforced("port_protection"):
            raise self.skipException(reason)

    @decorators.idempotent_id("fc860747-cbb2-4b84-8418-a9c40aaec933")
    def test_a_lock_refuses_the_owner_and_an_admin_until_the_unlock(self) -> None:
        self._skip_unless_enforced()
        server, port = self.boot()

        self.lock(server)

        for ports in (self.owner.ports_client, self.admin.ports_client):
            self.assert_refused(
                api.PORT_LOCKED, server, ports.update_port, port, admin_state_up=False
            )
            self.assert_refused(api.PORT_LOCKED, server, ports.delete_port, port)
        self.assertEqual(base.REASON, self.locks.show_port_lock(server)[api.RESOURCE]["reason"])
        self.assertTrue(self.port(port)[api.LOCKED])
        self.assertTrue(self.port(port)["admin_state_up"])

        self.unlock(server)

        changed = self.owner.ports_client.update_port(port, admin_state_up=False)["port"]
        self.assertFalse(changed["admin_state_up"])
        self.assertFalse(changed[api.LOCKED])

    @decorators.idempotent_id("e3a9f1c4-52b8-4c57-8d16-b90c7a3e6f25")
    def test_a_port_is_locked_whatever_its_device_owner(self) -> None:
        self._skip_unless_enforced()
        server, port = self.boot()
        # For a cloud that protects ports in use.
        self.waive(self.locks, "port", port, allow=["device_owner"])
        self.owner.ports_client.update_port(port, device_owner="mine")

        self.lock(server, self.admin)

        update = self.owner.ports_client.update_port
        self.assert_refused(api.PORT_LOCKED, server, update, port, admin_state_up=False)

    @decorators.idempotent_id("4e37dddb-c110-4b26-80ec-e345baeaec3a")
    def test_nova_refuses_to_take_a_security_group_from_a_locked_server(self) -> None:
        self._skip_unless_enforced()
        server, port = self.boot()
        self.lock(server)

        remove = self.owner.servers_client.remove_security_group
        self.assertRaises(exceptions.Conflict, remove, server, name=self.group)

        self.assertEqual([self.group], self.port(port)["security_groups"])

    @decorators.idempotent_id("256c36d9-0438-4bad-b883-0704338b9553")
    def test_deleting_a_locked_server_leaks_nothing(self) -> None:
        own_port = self.create("port", network_id=self.network)
        server, novas_port = self.boot(own_port)
        self.lock(server)

        self.delete(self.admin, server)

        self.assertEqual([], self.ports(id=novas_port))
        kept = self.port(own_port)
        self.assertEqual(("", False), (kept["device_id"], kept[api.LOCKED]))
        self.assertTrue(
            self.eventually(lambda: not self.locks.list_all(api.COLLECTION, id=server), 30),
            f"Neutron still has the lock of deleted server {server}. Every nova-conductor needs "
            "driver = port_lock in [oslo_messaging_notifications], and a restart.",
        )
