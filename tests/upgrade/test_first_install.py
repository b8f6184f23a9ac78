"""From a cloud that has never seen nova-port-lock."""

import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy as sa

from sandbox import cloud as sandbox
from sandbox import config
from tests.support.user import User, ok, refusal
from tests.upgrade import story

OUR_TABLES = {
    "port_locks",
    "port_lock_waivers",
    "port_lock_events",
    "address_locks",
    "alembic_version_nova_port_lock",
}


def our_tables(engine):
    names = sa.inspect(engine).get_table_names()
    return {name for name in names if "port_lock" in name or "address_lock" in name}


def test_the_manuals_steps_protect_a_server_that_was_locked_before(profile):
    stock = {"nova": config.STOCK_NOVA, "neutron": config.STOCK_NEUTRON}
    with sandbox.running(profile, stock, table=False) as cloud:
        assert our_tables(cloud.database("neutron")) == set()
        alice = User(cloud, "alice")
        server = alice.boot()
        alice.lock(server, "from before")
        ok(alice.update_port(server.port, admin_state_up=False))

        story.migrate(cloud)
        assert our_tables(cloud.database("neutron")) == OUR_TABLES
        cloud.configure(neutron={}, nova={})
        assert story.sync(cloud) == (1, 0, 0)

        assert "from before" in refusal(alice.delete_port(server.port))
        alice.unlock(server)
        ok(alice.update_port(server.port, admin_state_up=True))


@pytest.mark.parametrize("targets", [["head"], ["--expand", "--contract"]], ids=" ".join)
def test_the_commands_that_deployment_tools_run_create_the_table(targets, tmp_path):
    url, path = f"sqlite:///{tmp_path}/neutron.sqlite", tmp_path / "neutron.conf"
    config.write(path, {"database": {"connection": url}})
    manage = [Path(sys.executable).with_name("neutron-db-manage"), "--config-file", path]
    manage += ["--subproject", "nova-port-lock"]

    for target in targets:
        subprocess.run([*manage, "upgrade", target], check=True)

    assert our_tables(sa.create_engine(url)) == OUR_TABLES
    assert subprocess.run([*manage, "has_offline_migrations"]).returncode == 0
