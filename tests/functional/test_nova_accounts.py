"""Whoever can work with a stock Nova can work with the hooks."""

import copy

import pytest
import sqlalchemy as sa
from keystoneauth1 import adapter, session
from keystoneauth1.identity import v3

from nova_port_lock import api
from sandbox import seed
from sandbox.site import PASSWORD
from tests.support.user import new_id, ok
from tests.support.waivers import records, waive

OLD = {"microversion": "2.35"}


def logged_in(user, auth, nova_url):
    """That user's helpers, with another login for Nova."""
    other = copy.copy(user)
    other.nova = adapter.Adapter(
        session.Session(auth=auth, timeout=120),
        endpoint_override=f"{nova_url}/v2.1",
        service_type="compute",
        default_microversion="2.90",
        raise_exc=False,
    )
    other.nova.session.session.trust_env = False
    return other


@pytest.mark.heavy
def test_a_credential_for_nova_alone_makes_novas_network_calls_and_gets_their_refusals(
    alice, cloud, neutron
):
    keystone = cloud.site.url("keystone") + "/v3"
    rules = [
        {"service": "compute", "method": method, "path": "/v2.1/**"}
        for method in ("GET", "POST", "DELETE")
    ]
    body = {"application_credential": {"name": new_id(), "access_rules": rules}}
    made = alice.session.post(f"{keystone}/users/{alice.id}/application_credentials", json=body)
    credential = ok(made)["application_credential"]
    auth = v3.ApplicationCredential(
        keystone,
        application_credential_id=credential["id"],
        application_credential_secret=credential["secret"],
    )
    server = alice.boot([{"uuid": alice.routed_network()[0]}])
    spare, extra = (alice.create("security_group", name=new_id())["id"] for _ in range(2))
    floating = alice.create("floatingip", floating_network_id=alice.public, port_id=server.port)
    alice.lock(server)

    def of_type(name):
        return {"keystone_authtoken": {"service_type": name}}

    with cloud.extra_api("typed-neutron", "neutron", of_type("network")) as neutron_url:
        options = {**of_type("compute"), "neutron": {"endpoint_override": neutron_url}}
        with cloud.extra_api("typed-nova", "nova", options) as nova_url:
            robot = logged_in(alice, auth, nova_url)
            assert robot.nova.get(f"{neutron_url}/v2.0/ports").status_code == 401

            ok(robot.nova.delete(f"/os-security-groups/{spare}", **OLD))
            assert robot.nova.delete(f"/os-floating-ips/{floating['id']}", **OLD).status_code == 409
            assert robot.act(server, "addSecurityGroup", {"name": extra}).status_code == 409
            waive(alice, "server", server.id, allow=["security_groups"])
            ok(robot.act(server, "addSecurityGroup", {"name": extra}))

    assert alice.neutron.get(f"/security-groups/{spare}").status_code == 404
    assert extra in alice.port(server.port)["security_groups"]


def colleague_with_id(user_id, alice, admin):
    """LDAP gives such ids. Keystone's API takes none, so this one is set by SQL."""
    cloud, name = alice.cloud, new_id()
    keystone = cloud.site.url("keystone") + "/v3"
    body = {"user": {"name": name, "password": PASSWORD, "domain_id": "default"}}
    ids = {
        "new": user_id,
        "old": ok(admin.session.post(f"{keystone}/users", json=body))["user"]["id"],
    }
    with cloud.database("keystone").begin() as connection:
        for statement in (
            "INSERT INTO `user` (id, domain_id, enabled, extra)"
            " SELECT :new, domain_id, enabled, extra FROM `user` WHERE id = :old",
            "UPDATE local_user SET user_id = :new WHERE user_id = :old",
            "INSERT INTO assignment (type, actor_id, target_id, role_id, inherited)"
            " SELECT type, :new, target_id, role_id, inherited FROM assignment"
            " WHERE actor_id = :alice",
        ):
            connection.execute(sa.text(statement), {**ids, "alice": alice.id})
    options = {**seed.credentials(cloud.site, "alice"), "username": name}
    del options["auth_type"]
    return logged_in(alice, v3.Password(**options), cloud.site.url("nova-api"))


def test_a_user_whose_id_is_not_latin_1_boots_and_is_known_to_neutron(
    alice, admin, neutron, lock_port
):
    user_id = f"Łucja 100%41 {new_id()[:8]}"
    lucja = colleague_with_id(user_id, alice, admin)
    vip = alice.new_port()
    pairs = [{"ip_address": alice.port(vip)["fixed_ips"][0]["ip_address"]}]
    lock_port(alice.new_port(allowed_address_pairs=pairs))

    server = lucja.boot()
    log = neutron.log()
    taking = {"interfaceAttachment": {"port_id": vip}}
    refused = lucja.nova.post(f"/servers/{server.id}/os-interface", json=taking)

    assert refused.status_code == 409
    assert [line["user"] for line in records(log, api.REFUSAL_LINE)] == [user_id]
    lucja.delete(server)
    admin.assert_nothing_left(server)
