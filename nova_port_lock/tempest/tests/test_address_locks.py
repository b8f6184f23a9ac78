"""What an address lock keeps, in every mode."""

from __future__ import annotations

from collections.abc import Callable

from tempest import config
from tempest.lib import decorators, exceptions

from nova_port_lock import api
from nova_port_lock.tempest.tests import base

CONF = config.CONF


class AddressLockTest(base.PortLockTest):
    def lock_address(self, kind: str, resource: str) -> str:
        fields = {"resource_type": kind, "resource_id": resource, "reason": base.REASON}
        lock: str = self.locks.create_address_lock(**fields)[api.ADDRESS_LOCK]["id"]
        self.undo(self.locks.delete_address_lock, lock)
        return lock

    def assert_kept(self, call: Callable[..., object], *args: object, **kwargs: object) -> None:
        error = self.assertRaises(exceptions.Conflict, call, *args, **kwargs).resp_body
        self.assertEqual(api.ADDRESS_LOCKED, error["type"], error["message"])

    @decorators.idempotent_id("4c1aeb3f-dc51-4fd7-b8eb-8c5fc941335e")
    def test_a_floating_ip_is_released_only_after_its_address_lock_is_deleted(self) -> None:
        if not CONF.network.public_network_id:
            raise self.skipException("[network] public_network_id is not set")
        addresses = self.owner.floating_ips_client
        made = addresses.create_floatingip(floating_network_id=CONF.network.public_network_id)
        address = made["floatingip"]["id"]
        self.undo(addresses.delete_floatingip, address)

        lock = self.lock_address("floatingip", address)

        for user in (self.owner, self.admin):
            self.assert_kept(user.floating_ips_client.delete_floatingip, address)
        self.locks.delete_address_lock(lock)
        addresses.delete_floatingip(address)

    @decorators.idempotent_id("d6d7cd89-86af-4b87-8a55-ac65a427ea5b")
    def test_a_port_that_nova_made_outlives_its_server_with_its_address(self) -> None:
        server, port = self.boot()
        self.undo(self.owner.ports_client.delete_port, port)
        addresses = self.port(port)["fixed_ips"]
        self.lock_address("port", port)
        self.assert_kept(self.owner.ports_client.update_port, port, fixed_ips=[])

        self.delete(self.owner, server)

        kept = self.port(port)
        self.assertEqual(addresses, kept["fixed_ips"])
        self.assertEqual("", kept["device_id"], "Does every compute have the hooks?")
        self.assert_kept(self.owner.ports_client.delete_port, port)
