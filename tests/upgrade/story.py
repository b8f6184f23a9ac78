"""What the halves must do together, whatever their versions."""

import json

from nova_port_lock import api
from sandbox import config
from tests.support import configs
from tests.support.commands import Commands
from tests.support.crowd import Crowd
from tests.support.user import User, ok, refusal

COMMITS = {"1.0": "570ae10", "1.1": "21d211f", "1.2": "baa5764"}
# The hardest case: only the hooks' unbind lets Nova delete a port.
STRICTEST = {
    "nova": configs.NO_SERVICE_TOKENS,
    "neutron": {"port_lock": {"in_use_protection": "enforce"}},
}
# The commands insist on service tokens.
WITH_TOKENS: config.Config = {"service_user": {"send_service_user_token": True}}


def _run(cloud, project, program, *args):
    """Run a command from the virtualenv that the project runs in."""
    result = Commands(cloud).run(cloud.pythons[project].with_name(program), *args)
    assert result.returncode == 0, result
    return result.stdout


def _beside_nova(cloud, program, *args):
    return _run(cloud, "nova", program, *Commands(cloud).config_args(WITH_TOKENS), *args)


def nova_log(cloud):
    return cloud.processes["nova-api"].log.read_text()


def migrate(cloud):
    own = ["--config-file", cloud.site.config("neutron"), "--subproject", "nova-port-lock"]
    _run(cloud, "neutron", "neutron-db-manage", *own, "upgrade", "heads")


def sync(cloud):
    """How many locks the sync added, updated and released."""
    report = json.loads(_beside_nova(cloud, "nova-port-lock-sync", "--json"))
    return report["added"], report["updated"], report["released"]


def status(cloud):
    """What the status check says, if it passes."""
    return _beside_nova(cloud, "nova-port-lock-status", "upgrade", "check", "--json")


def assert_the_halves_work_together(cloud):
    alice, admin = User(cloud, "alice"), User(cloud, "admin")
    own = alice.new_port()
    server = alice.boot([{"uuid": alice.private}] * 2 + [{"port": own}])
    detached, _ = set(server.ports) - {own}

    alice.lock(server, "mixed")
    for user in (alice, admin):
        assert "mixed" in refusal(user.delete_port(own))
    through_nova = alice.act(server, "removeSecurityGroup", {"name": "default"})
    assert through_nova.status_code == 409
    assert f"openstack server unlock {server.id}" in through_nova.text

    _the_sync_mends_each_kind_of_drift(cloud, admin, server)
    refusal(alice.update_port(own, admin_state_up=False))
    status(cloud)

    alice.unlock(server)
    ok(alice.update_port(own, admin_state_up=False))
    refusal(alice.delete_port(own), api.PORT_IN_USE)
    alice.detach(server, detached)
    assert alice.ports(id=detached) == []

    alice.lock(server)
    admin.delete(server)
    admin.assert_nothing_left(server)
    ok(alice.delete_port(own))


def _the_sync_mends_each_kind_of_drift(cloud, admin, server):
    crowd = Crowd(cloud)
    relocked, *unlocked = crowd.add(3)
    assert sync(cloud) == (3, 0, 0)

    ok(admin.neutron.delete(f"/port-locks/{server.id}"))
    crowd.set(relocked, "locked_by = 'admin'")
    for each in unlocked:
        crowd.set(each, "locked = 0")

    assert sync(cloud) == (1, 1, 2)
    assert crowd.rows().keys() == {relocked}
    assert admin.port_lock(relocked)["locked_by"] == "admin"
    crowd.remove()
