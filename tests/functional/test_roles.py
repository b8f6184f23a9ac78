"""Nova with a service role of the operator's own. The other tests give it `service` alone."""

import contextlib

import pytest

from sandbox import config
from sandbox.site import PASSWORD
from tests.support.user import ok, refusal

pytestmark = pytest.mark.any_profile

ROLE = "compute-peer"


@pytest.fixture(scope="module")
def account(cloud, admin):
    """It holds that role and no other."""
    url = cloud.site.url("keystone") + "/v3"

    def create(kind, **fields):
        return ok(admin.session.post(f"{url}/{kind}s", json={kind: fields}))[kind]["id"]

    role = create("role", name=ROLE)
    project = create("project", name="peers", domain_id="default")
    user = create("user", name="peer", password=PASSWORD, domain_id="default")
    ok(admin.session.put(f"{url}/projects/{project}/users/{user}/roles/{role}"))
    return config.account(cloud.site, "peer", "peers")


@contextlib.contextmanager
def nova_with_that_account(cloud, account, rule):
    """Yields its URL and its config. Neutron's policy gives `rule` to the role."""
    policy = cloud.site.root / "etc" / "peer-policy.yaml"
    policy.write_text(f'"{rule}": "role:service or role:{ROLE}"\n')
    roles = {"port_lock": {"service_roles": f"service,{ROLE}"}}
    options = {**roles, "oslo_policy": {"policy_file": policy}}
    with cloud.extra_api("peer-neutron", "neutron", options) as neutron:
        options = {**roles, "neutron": {**account, "endpoint_override": neutron}}
        with cloud.extra_api("peer-nova", "nova", options) as nova:
            yield nova, options


@pytest.mark.long
def test_all_works_once_the_role_is_in_service_api(cloud, account, alice, commands):
    network, _ = alice.routed_network()
    server, other = (alice.boot([{"uuid": network}]) for _ in range(2))
    floating = alice.create("floatingip", floating_network_id=alice.public, port_id=server.port)
    address = {"address": floating["floating_ip_address"]}
    with nova_with_that_account(cloud, account, "service_api") as (url, options):
        alice = alice.through(nova_url=url)

        alice.lock(server)
        refusal(alice.delete_port(server.port))
        assert alice.act(other, "addFloatingIp", address, microversion="2.35").status_code == 409
        assert (
            commands.sync("--dry-run", "--instance", server.id, overrides=options).returncode == 0
        )
        alice.unlock(server)

    assert alice.port_lock(server.id) is None


def test_a_role_that_can_write_locks_but_not_list_them_fails_and_never_passes(
    cloud, account, locked, alice, commands
):
    with nova_with_that_account(cloud, account, "create_port_lock") as (url, options):
        unlock = alice.through(nova_url=url).act(locked, "unlock")
        sync = commands.sync(overrides=options)

    assert unlock.status_code == 503
    assert sync.returncode == 2 and "add its role to the rule service_api" in sync.stderr
