"""What a waiver lets through, and what it doesn't."""

from tempest.lib import decorators

from nova_port_lock import api
from nova_port_lock.tempest.tests import base


class WaiverTest(base.PortLockTest):
    needs_enforced = "port_protection"

    def assert_cannot_enable(self, server: str, port: str) -> None:
        update = self.owner.ports_client.update_port
        self.assert_refused(api.PORT_LOCKED, server, update, port, admin_state_up=True)

    @decorators.idempotent_id("a2244ac9-0469-4ff7-b9da-405ac648b514")
    def test_a_waiver_allows_one_user_one_change_until_it_ends(self) -> None:
        server, port = self.boot()
        self.lock(server)

        waiver = self.waive(self.locks, "port", port, allow=["admin_state_up"])

        as_admin = self.admin.ports_client.update_port
        self.assert_refused(api.PORT_LOCKED, server, as_admin, port, admin_state_up=False)
        self.assert_refused(api.PORT_LOCKED, server, self.owner.ports_client.delete_port, port)
        self.owner.ports_client.update_port(port, admin_state_up=False)

        self.locks.delete_waiver(waiver)

        self.assert_cannot_enable(server, port)
        (ended,) = self.locks.list_all(api.WAIVERS, ended=True, resource_id=port)
        self.assertEqual((waiver, base.REASON), (ended["id"], ended["reason"]))

    @decorators.idempotent_id("b2afbddc-dae7-4d84-8534-bff2d1f5bc4c")
    def test_an_admins_lock_is_passed_only_by_an_admins_waiver_that_names_someone(self) -> None:
        server, port = self.boot()
        self.waive(self.locks, "port", port, allow=["admin_state_up"])
        self.lock(server, self.admin)

        self.waive(self.admin_locks, "project", self.owner.credentials.project_id, user_id=None)
        admins = self.waive(self.admin_locks, "port", port, allow=["admin_state_up"])
        self.admin.ports_client.update_port(port, admin_state_up=False)

        self.assert_cannot_enable(server, port)
        (seen,) = self.locks.list_all(api.WAIVERS, id=admins)
        self.assertEqual((["admin_state_up"], None), (seen["allow"], seen["reason"]))

    @decorators.idempotent_id("1aaa613e-ddac-4ea1-a847-c8ce53840df8")
    def test_nova_follows_a_waiver_for_the_server(self) -> None:
        server, port = self.boot()
        self.lock(server)
        self.waive(self.locks, "server", server, allow=["security_groups"])

        self.owner.servers_client.remove_security_group(server, name=self.group)

        self.assertEqual([], self.port(port)["security_groups"])
