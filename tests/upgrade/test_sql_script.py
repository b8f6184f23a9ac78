"""Some sites let a DBA run the output of `neutron-db-manage upgrade --sql`."""

import functools
import re
import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy as sa

from sandbox import backends, config
from sandbox import cloud as sandbox
from sandbox.site import PASSWORD, Site
from tests.support.user import new_id

MANAGE = Path(sys.executable).with_name("neutron-db-manage")
HEAD_OF_1_1 = "c27a8e51d3f6"


@pytest.fixture(scope="module")
def cloud():
    """Only a database server."""
    cloud = sandbox.Cloud(Site(sandbox.new_root(), "full"), {})
    with sandbox.closing(cloud):
        cloud.processes["mariadb"] = server = backends.start_mariadb(cloud.site, "mariadb")
        server.wait_until(functools.partial(backends.listening, cloud.site.port("mariadb")))
        yield cloud


def new_database(cloud, default, of_tables):
    """With those tables of Neutron's that ours refer to."""
    name = f"db{new_id()[:8]}"
    with cloud.database("neutron").begin() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} COLLATE {default}")
        for table, collation in zip(("ports", "floatingips", "routers"), of_tables):
            connection.exec_driver_sql(
                f"CREATE TABLE {name}.{table} (id VARCHAR(36) PRIMARY KEY,"
                f" device_id VARCHAR(255), project_id VARCHAR(255)) COLLATE {collation}"
            )
    return name


def upgrade(cloud, database, *args):
    path = cloud.site.config(database)
    config.write(path, {"database": {"connection": cloud.site.database_url(database)}})
    argv = [MANAGE, "--config-file", path, "--subproject", "nova-port-lock", "upgrade", *args]
    return subprocess.run(argv, stdout=subprocess.PIPE, text=True, check=True).stdout


def run_script(cloud, database, output):
    # neutron-db-manage prints its progress, indented, among the statements.
    script = re.sub(r"(?m)^ *(Running upgrade .*\.\.\.|OK)$", "", output)
    where = ["--host=127.0.0.1", f"--port={cloud.site.port('mariadb')}", database]
    login = ["--no-defaults", "--user=openstack", f"--password={PASSWORD}"]
    subprocess.run(
        [backends.program("mariadb"), *login, *where], input=script, text=True, check=True
    )


def schema(cloud, database):
    """The revisions, and each table's lines. Those are sorted, as indexes come in any order."""
    with cloud.database(database).connect() as connection:
        versions = "SELECT version_num FROM alembic_version_nova_port_lock ORDER BY 1"
        found = {"revisions": connection.exec_driver_sql(versions).all()}
        for table in sa.inspect(connection).get_table_names():
            _, definition = connection.exec_driver_sql(f"SHOW CREATE TABLE {table}").one()
            found[table] = sorted(line.rstrip(",") for line in definition.splitlines())
    return found


@pytest.mark.parametrize(
    ("default", "of_tables"),
    [
        ("utf8mb3_general_ci", ["utf8mb3_general_ci"] * 3),
        pytest.param(
            "utf8mb4_general_ci",
            ["utf8mb3_unicode_ci", "utf8mb3_general_ci", "utf8mb4_bin"],
            marks=pytest.mark.brief,
        ),
    ],
    ids=["one collation", "four collations"],
)
def test_the_script_gives_the_schema_of_a_live_run(cloud, default, of_tables):
    live, scripted = (new_database(cloud, default, of_tables) for _ in range(2))

    upgrade(cloud, live, "heads")
    run_script(cloud, scripted, upgrade(cloud, scripted, "heads", "--sql"))

    assert "address_locks" in schema(cloud, live)
    assert schema(cloud, scripted) == schema(cloud, live)


def test_so_does_a_script_that_starts_from_an_earlier_release(cloud):
    live, scripted = (new_database(cloud, "latin1_bin", ["utf8mb3_bin"] * 3) for _ in range(2))
    upgrade(cloud, scripted, HEAD_OF_1_1)

    upgrade(cloud, live, "expand@head")
    run_script(cloud, scripted, upgrade(cloud, scripted, f"{HEAD_OF_1_1}:expand@head", "--sql"))

    assert schema(cloud, scripted) == schema(cloud, live)
