"""From each released version to this checkout, under a running cloud."""

import sys
from pathlib import Path

import pytest

from nova_port_lock import api
from sandbox import cloud as sandbox
from sandbox import config
from tests.support.user import User, ok, refusal
from tests.upgrade import story

# No emoji: Nova's own tables can't store one on MariaDB.
REASON = "Zürich \N{CHECK MARK} 'payroll'\n100%"


def upgrade(cloud, project):
    """As the manual says: install, migrate while the old code still serves, and restart."""
    cloud.install(project, Path(sys.executable))
    if project == "neutron":
        story.migrate(cloud)
    cloud.restart(*cloud.names(project))


def upgraded(cloud, admin):
    """The halves that run this checkout."""
    nova_log = cloud.processes["nova-api"].log.read_text()
    new = {
        "neutron": admin.neutron.get(api.WAIVER_PATH).ok,
        "nova": f"Loading nova from {sys.executable}" in nova_log,
    }
    return {project for project in new if new[project]}


@pytest.mark.parametrize("version", ["1.0", pytest.param("1.1", marks=pytest.mark.brief)])
@pytest.mark.parametrize("order", [("nova", "neutron"), ("neutron", "nova")], ids="-then-".join)
def test_locks_come_through_whole_and_the_halves_work_together(
    version, order, released_python, profile
):
    pythons = dict.fromkeys(order, released_python(version))
    before_install = story.STRICTEST | {"neutron": config.STOCK_NEUTRON}
    with sandbox.running(profile, before_install, pythons, table=False) as cloud:
        story.migrate(cloud)
        cloud.configure(**story.STRICTEST)
        alice, admin = User(cloud, "alice"), User(cloud, "admin")
        by_owner, by_admin = alice.boot(), alice.boot()
        alice.lock(by_owner, REASON)
        admin.lock(by_admin)
        stored = [admin.port_lock(server.id) for server in (by_owner, by_admin)]
        assert [(lock["locked_by"], lock["reason"]) for lock in stored] == [
            ("owner", REASON),
            ("admin", None),
        ]
        assert upgraded(cloud, admin) == set()

        for step, project in enumerate(order, 1):
            upgrade(cloud, project)

            assert upgraded(cloud, admin) == set(order[:step])
            for server in (by_owner, by_admin):
                refusal(admin.delete_port(server.port))
            if step == 1:
                story.assert_the_halves_work_together(cloud)
                assert ("has no waivers" in story.status(cloud)) == (project == "nova")
            else:
                assert story.sync(cloud) == (0, 0, 0)
            # Down to the revision: no sync has had to write them again.
            assert [admin.port_lock(lock["id"]) for lock in stored] == stored

        alice.unlock(by_owner)
        ok(alice.update_port(by_owner.port, admin_state_up=False))
        admin.delete(by_admin)
        admin.assert_nothing_left(by_admin)
