"""The migrations, run by neutron-db-manage, give exactly the models' tables."""

import subprocess
import sys

import pytest

from sandbox import config

# In a process of its own, as importing the model changes Neutron's.
COMPARE = """
import sys
import sqlalchemy as sa
from alembic import autogenerate, migration
from nova_port_lock.neutron import plugin
from neutron.db.migration.models import head

ours = ["port_locks", "port_lock_waivers", "address_locks", "port_lock_events"]
with sa.create_engine(sys.argv[1]).connect() as connection:
    options = {
        "compare_type": True,
        "compare_server_default": True,
        "include_name": lambda name, kind, parents: kind != "table" or name in ours,
        "include_object": lambda item, name, kind, *_: kind != "table" or name in ours,
    }
    context = migration.MigrationContext.configure(connection, opts=options)
    keys = [sa.inspect(connection).get_pk_constraint(name)["constrained_columns"] for name in ours]
    print(autogenerate.compare_metadata(context, head.get_metadata()), *keys)
"""


@pytest.mark.real_backends
def test_the_migration_gives_exactly_the_models_schema(cloud):
    argv = [sys.executable, "-c", COMPARE, cloud.site.database_url("neutron")]

    assert subprocess.check_output(argv, text=True).strip() == "[] ['id'] ['id'] ['id'] ['id']"


def manage(commands, path, *args):
    own = ["--config-file", path, "--subproject", "nova-port-lock"]
    result = commands.run("neutron-db-manage", *own, *args)
    assert result.returncode == 0, result
    return result.stdout + result.stderr


def test_upgrading_again_keeps_the_locks(locked, alice, cloud, commands):
    before = alice.port_lock(locked.id)

    manage(commands, cloud.site.config("neutron"), "upgrade", "--expand")

    assert alice.port_lock(locked.id) == before


def test_the_branches_follow_neutrons_rules_and_can_be_printed_as_sql(cloud, commands):
    path = cloud.site.config("neutron")

    assert "does not contain HEAD" not in manage(commands, path, "check_migration")
    assert "CREATE TABLE port_locks" in manage(commands, path, "upgrade", "heads", "--sql")


@pytest.mark.full
def test_the_joined_columns_take_the_collation_of_the_ports_table(cloud, commands, tmp_path):
    with cloud.database("neutron").begin() as connection:
        connection.exec_driver_sql("CREATE DATABASE older COLLATE utf8mb4_general_ci")
        for table in ("ports", "floatingips", "routers"):
            connection.exec_driver_sql(
                f"CREATE TABLE older.{table} (id VARCHAR(36) PRIMARY KEY, device_id VARCHAR(255),"
                " project_id VARCHAR(255)) COLLATE utf8mb3_unicode_ci"
            )
    path = tmp_path / "neutron.conf"
    config.write(path, {"database": {"connection": cloud.site.database_url("older")}})

    manage(commands, path, "upgrade", "heads")

    with cloud.database("older").connect() as connection:
        columns = connection.exec_driver_sql("SHOW FULL COLUMNS FROM port_locks").all()
    assert [column.Collation for column in columns[:2]] == ["utf8mb3_unicode_ci"] * 2
