"""What `path_protection = enforce` adds."""

from tempest.lib import decorators

from nova_port_lock import api
from nova_port_lock.tempest.tests import base


class PathTest(base.PortLockTest):
    needs_enforced = "path_protection"

    def setUp(self) -> None:
        super().setUp()
        self.rule = self.create(
            "security_group_rule",
            security_group_id=self.group,
            direction="ingress",
            protocol="icmp",
        )

    @decorators.idempotent_id("08683dbb-d9e8-472f-a41f-4bed1e74d340")
    def test_a_lock_holds_the_network_the_router_and_the_rules_until_the_unlock(self) -> None:
        routers, router = self.owner.routers_client, self.create("router", name=base.new_name())
        routers.add_router_interface(router, subnet_id=self.subnet)
        self.undo(routers.remove_router_interface, router, subnet_id=self.subnet)
        server, _ = self.boot()

        self.lock(server)

        path = {each["id"] for each in self.locks.show_path(server)["path"]}
        self.assertLessEqual({self.network, self.subnet, router, self.group}, path)
        for user in (self.owner, self.admin):
            for call, resource, fields in (
                (user.networks_client.update_network, self.network, {"admin_state_up": False}),
                (user.subnets_client.update_subnet, self.subnet, {"enable_dhcp": False}),
                (user.routers_client.remove_router_interface, router, {"subnet_id": self.subnet}),
                (user.security_group_rules_client.delete_security_group_rule, self.rule, {}),
            ):
                self.assert_refused(api.PATH_LOCKED, server, call, resource, **fields)

        self.unlock(server)

        self.owner.security_group_rules_client.delete_security_group_rule(self.rule)
        routers.remove_router_interface(router, subnet_id=self.subnet)

    @decorators.idempotent_id("0b7c56de-3f0a-4d0e-9a54-7f1f4f6d2c81")
    def test_the_exempt_tag_does_not_pass_an_admins_lock(self) -> None:
        if self.settings["tag_passes"] == "all":
            raise self.skipException("Neutron's tag_passes is all")
        server, _ = self.boot()
        self.lock(server, self.admin)

        self.owner.tags_client.update_all_tags("security-groups", self.group, [api.EXEMPT_TAG])

        delete_rule = self.owner.security_group_rules_client.delete_security_group_rule
        self.assert_refused(api.PATH_LOCKED, server, delete_rule, self.rule)

    @decorators.idempotent_id("9efb5b66-7de3-4a1b-ac93-67f5d80bc830")
    def test_the_exempt_tag_frees_a_security_group_and_not_the_port(self) -> None:
        if self.settings["tag_passes"] == "none":
            raise self.skipException("Neutron's tag_passes is none")
        server, port = self.boot()
        self.lock(server)
        delete_rule = self.owner.security_group_rules_client.delete_security_group_rule
        self.assert_refused(api.PATH_LOCKED, server, delete_rule, self.rule)

        self.owner.tags_client.update_all_tags("security-groups", self.group, [api.EXEMPT_TAG])

        delete_rule(self.rule)
        if not self.why_not_enforced("port_protection"):
            self.assert_refused(api.PORT_LOCKED, server, self.owner.ports_client.delete_port, port)
