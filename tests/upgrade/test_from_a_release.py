"""From each released version to this checkout, under a running cloud."""

import datetime
import sys
from pathlib import Path

import pytest
import sqlalchemy as sa

from nova_port_lock import __version__, api
from sandbox import cloud as sandbox
from sandbox import config
from tests.support.user import User, ok, refusal
from tests.support.waivers import end, lock_address, waive
from tests.upgrade import story

# No emoji: Nova's own tables can't store one on MariaDB.
REASON = "Zürich \N{CHECK MARK} 'payroll'\n100%"
OLD = {"microversion": "2.35"}
# By table, the list that shows all of its rows.
LISTS = {
    api.COLLECTION: api.PATH,
    api.WAIVERS: f"{api.WAIVER_PATH}?ended=true&ended=false",
    api.ADDRESS_LOCKS: api.ADDRESS_LOCK_PATH,
}


def upgrade(cloud, project):
    """As the manual says: install, migrate while the old code still serves, and restart."""
    cloud.install(project, Path(sys.executable))
    if project == "neutron":
        story.migrate(cloud)
    cloud.restart(*cloud.names(project))


def stored(cloud, admin, tables):
    """Every record, as a row of its table and as the API shows it."""
    found = {}
    with cloud.database("neutron").connect() as connection:
        for table in tables:
            shown = {each["id"]: each for each in ok(admin.neutron.get(LISTS[table]))[table]}
            for row in connection.exec_driver_sql(f"SELECT * FROM {table}").mappings():
                found[table, row["id"], "row"] = dict(row)
                found[table, row["id"], "API"] = shown[row["id"]]
    return found


def assert_unchanged(before, now):
    """A release may add fields. Down to a lock's revision: no sync has had to write it again."""
    assert {key: {name: now[key][name] for name in before[key]} for key in before} == before


def store_waivers_and_address_locks(alice, carol, admin, by_owner, by_admin):
    """Returns a check that each still has its effect."""
    waive(alice, "port", by_owner.port, allow=["port_security_enabled"], reason=REASON)
    waive(admin, "server", by_admin.id, allow=["admin_state_up"], user_id=carol.id, expires_in=None)
    waive(admin, "project", "a1" * 16, user_id=None)
    ok(end(alice, waive(alice, "port", by_owner.port, allow=["delete"])))
    expired = waive(admin, "cloud", None, reason=REASON + "\N{LOCK}")
    with alice.cloud.database("neutron").begin() as connection:
        yesterday = "UPDATE port_lock_waivers SET expires_at = :at WHERE id = :id"
        at = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(days=1)
        connection.execute(sa.text(yesterday), {"at": f"{at:%F %T}", "id": expired["id"]})

    addresses = {
        "floatingip": alice.create("floatingip", floating_network_id=alice.public)["id"],
        "port": alice.new_port(),
        "router": alice.create("router", external_gateway_info={"network_id": alice.public})["id"],
    }
    for kind, id_ in addresses.items():
        lock_address(alice, kind, id_, reason=REASON + "\N{LOCK}")
    lock_address(admin, "port", addresses["port"])

    def check():
        for is_up in (False, True):
            refusal(alice.update_port(by_admin.port, admin_state_up=is_up))
            ok(carol.update_port(by_admin.port, admin_state_up=is_up))
        for kind, id_ in addresses.items():
            refusal(alice.neutron.delete(f"/{kind}s/{id_}"), api.ADDRESS_LOCKED)

    return check


def assert_novas_network_calls_follow_the_lock_and_a_waiver(alice, admin):
    server = alice.boot([{"uuid": alice.routed_network()[0]}])
    floating = alice.create("floatingip", floating_network_id=alice.public, port_id=server.port)
    address = {"address": floating["floating_ip_address"]}
    extra, spare = (alice.create("security_group", name=name)["id"] for name in ("extra", "spare"))
    alice.lock(server)

    assert alice.act(server, "removeFloatingIp", address, **OLD).status_code == 409
    assert alice.act(server, "addSecurityGroup", {"name": extra}).status_code == 409
    ok(alice.nova.delete(f"/os-security-groups/{spare}", **OLD))
    waive(alice, "server", server.id, allow=["security_groups"])
    ok(alice.act(server, "addSecurityGroup", {"name": extra}))

    assert extra in alice.port(server.port)["security_groups"]
    admin.delete(server)
    admin.assert_nothing_left(server)


@pytest.mark.parametrize("version", ["1.0", "1.1", pytest.param("1.2", marks=pytest.mark.brief)])
def test_what_is_stored_comes_through_whole_and_the_old_nova_half_works_meanwhile(
    version, released_python, profile
):
    pythons = dict.fromkeys(("nova", "neutron"), released_python(version))
    before_install = story.STRICTEST | {"neutron": config.STOCK_NEUTRON}
    with sandbox.running(profile, before_install, pythons, table=False) as cloud:
        story.migrate(cloud)
        cloud.configure(**story.STRICTEST)
        alice, carol, admin = (User(cloud, name) for name in ("alice", "carol", "admin"))
        by_owner, by_admin = alice.boot(), alice.boot()
        alice.lock(by_owner, REASON)
        admin.lock(by_admin)
        # The earlier formats have only locks.
        tables = LISTS if version == "1.2" else [api.COLLECTION]
        if version == "1.2":
            check_effects = store_waivers_and_address_locks(alice, carol, admin, by_owner, by_admin)
        before = stored(cloud, admin, tables)
        assert before[api.COLLECTION, by_owner.id, "API"]["reason"] == REASON
        assert len(before) == 2 * (11 if version == "1.2" else 2)
        assert f"nova-port-lock {__version__}" not in cloud.processes["neutron"].log.read_text()

        upgrade(cloud, "neutron")

        assert ok(admin.neutron.get(api.SETTINGS_PATH))[api.SETTINGS]["version"] == __version__
        assert f"Loading nova from {sys.executable}" not in story.nova_log(cloud)
        assert_unchanged(before, stored(cloud, admin, tables))
        for user, server in ((alice, by_owner), (admin, by_admin)):
            refusal(user.delete_port(server.port))
        assert len(ok(alice.neutron.get(api.EVENT_PATH))[api.EVENTS]) == 2
        story.assert_the_halves_work_together(cloud)
        if version == "1.2":
            check_effects()
            assert_novas_network_calls_follow_the_lock_and_a_waiver(alice, admin)

        upgrade(cloud, "nova")

        assert f"nova-port-lock {__version__}: hooks" in story.nova_log(cloud)
        assert story.sync(cloud) == (0, 0, 0)
        assert_unchanged(before, stored(cloud, admin, tables))
        alice.unlock(by_owner)
        ok(alice.update_port(by_owner.port, admin_state_up=False))
        admin.delete(by_admin)
        admin.assert_nothing_left(by_admin)
