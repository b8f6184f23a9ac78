"""What Neutron says of a lock beforehand is what it then does."""

from tempest.lib import decorators, exceptions

from nova_port_lock import api
from nova_port_lock.tempest.tests import base


class PreviewTest(base.PortLockTest):
    needs_enforced = "port_protection"

    @decorators.idempotent_id("6f2d0c8e-7b41-4a93-b5e7-1c9d38a4f052")
    def test_a_preview_foretells_a_refusal_and_the_waiver_that_passes_it(self) -> None:
        server, port = self.boot()
        self.lock(server)
        disable, rename = (
            {"method": "PUT", "path": f"/ports/{port}", "body": {"port": fields}}
            for fields in ({"admin_state_up": False}, {"name": "renamed"})
        )
        update = self.owner.ports_client.update_port

        preview = self.locks.preview(disable, rename, {"method": "DELETE", "path": "/nothing/1"})

        verdicts = [each["verdict"] for each in preview["results"]]
        self.assertEqual(["refused", "passes", "unknown"], verdicts)
        self.assertNotEqual("renamed", self.port(port)["name"])
        error = self.assertRaises(exceptions.Conflict, update, port, admin_state_up=False).resp_body
        real = {**error[api.REFUSAL_DATA], "type": error["type"], "message": error["message"]}
        self.assertEqual(real, preview["results"][0]["refusal"])

        (waiver,) = preview["waivers"]
        self.waive(
            self.locks, waiver["resource_type"], waiver["resource_id"], allow=waiver["allow"]
        )

        self.assertEqual("passes", self.locks.preview(disable)["results"][0]["verdict"])
        update(port, admin_state_up=False)

    @decorators.idempotent_id("a85b3e17-90c4-4f6d-82ab-5d7e0f1c6b39")
    def test_a_waiver_weakens_the_state_and_the_protection_until_it_ends(self) -> None:
        server, port = self.boot()
        self.lock(server)

        def shown() -> tuple[str, list[str], str]:
            path = self.locks.show_path(server, whole="true")["path"]
            (entry,) = (each for each in path if each["id"] == port)
            lock = self.locks.show_port_lock(server, fields="protection")[api.RESOURCE]
            return entry["state"], entry["waivers"], lock["protection"]

        waiver = self.waive(self.locks, "port", port, allow=["admin_state_up"])

        self.assertEqual(("waived", [waiver], "partial"), shown())
        self.owner.ports_client.update_port(port, admin_state_up=False)

        self.locks.delete_waiver(waiver)

        protection = "partial" if self.why_not_enforced("path_protection") else "full"
        self.assertEqual(("held", [], protection), shown())
        update = self.owner.ports_client.update_port
        self.assert_refused(api.PORT_LOCKED, server, update, port, admin_state_up=True)
