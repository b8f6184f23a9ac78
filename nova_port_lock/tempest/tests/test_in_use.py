"""What `in_use_protection = enforce` adds."""

from tempest.lib import decorators

from nova_port_lock import api
from nova_port_lock.tempest.tests import base


class InUseTest(base.PortLockTest):
    needs_enforced = "in_use_protection"

    @decorators.idempotent_id("48b9dcb2-2489-467e-b64a-2c9134d97293")
    def test_an_attached_port_can_be_deleted_only_after_a_detach(self) -> None:
        port = self.create("port", network_id=self.network)
        server, _ = self.boot(port)

        for ports in (self.owner.ports_client, self.admin.ports_client):
            self.assert_refused(api.PORT_IN_USE, server, ports.delete_port, port)

        self.owner.interfaces_client.delete_interface(server, port)
        self.assertTrue(
            self.eventually(lambda: not self.port(port)["device_id"]),
            f"Nova did not detach port {port}",
        )
        self.owner.ports_client.delete_port(port)

    @decorators.idempotent_id("d3f856a3-185f-48d5-bcde-b5b0b33f6101")
    def test_the_owner_can_delete_a_server_and_its_port_goes_with_it(self) -> None:
        server, port = self.boot()

        self.delete(self.owner, server)

        self.assertEqual([], self.ports(id=port))
