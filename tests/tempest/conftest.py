import re
import subprocess

import pytest

from sandbox import config, tools
from sandbox.site import PASSWORD
from tests.functional.conftest import configured  # noqa: F401
from tests.support.user import ok

# As in "{0} nova_port_lock.tempest.tests.test_lock.LockTest.test_a [1.5s] ... ok".
_RESULT = re.compile(r"^\{\d+\} (?:setUpClass \()?\S+\.test_\w+\.([\w.]+).* \.\.\. (\w+)", re.M)


class Tempest:
    """The real command, in a workspace and a virtualenv of its own."""

    def __init__(self, user, workspace):
        self._site, self._workspace = user.cloud.site, workspace
        self._bin = tools.prepare("tempest", with_checkout=True) / "bin"
        (image,) = ok(user.session.get(self._site.url("glance") + "/v2/images"))["images"]
        self._settings = {
            "DEFAULT": {"log_file": workspace / "tempest.log"},
            "auth": {
                "admin_username": "admin",
                "admin_password": PASSWORD,
                "admin_project_name": "admin",
                "admin_domain_name": "Default",
            },
            "identity": {"uri_v3": self._site.url("keystone") + "/v3"},
            "compute": {"image_ref": image["id"], "flavor_ref": "small"},
            "network": {"public_network_id": user.public},
            "oslo_concurrency": {"lock_path": workspace},
        }

    def run(self, regex="nova_port_lock", **overrides):
        """The finished process, and the outcome of each test or of each class that didn't start."""
        path = self._workspace / "tempest.conf"
        config.write(path, config.merge(self._settings, overrides))
        result = subprocess.run(
            [self._bin / "tempest", "run", "--config-file", path, "--serial", "--regex", regex],
            env=self._site.environment() | {"PYTHON": str(self._bin / "python")},
            cwd=self._workspace,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        print(result.stdout)
        return result, dict(_RESULT.findall(result.stdout))


def _inventory(user):
    site = user.cloud.site
    found = {"servers": ok(user.nova.get("/servers?all_tenants=1"))["servers"]}
    for kind in ("networks", "subnets", "ports", "routers", "security_groups", "floatingips"):
        found[kind] = ok(user.neutron.get("/" + kind.replace("_", "-")))[kind]
    for kind in ("projects", "users"):
        found[kind] = ok(user.session.get(f"{site.url('keystone')}/v3/{kind}"))[kind]
    with user.cloud.database("neutron").connect() as connection:
        locks = set(connection.exec_driver_sql("SELECT id FROM port_locks").scalars())
    return {kind: {each["id"] for each in items} for kind, items in found.items()}, locks


@pytest.fixture
def tempest(configured, admin, tmp_path):  # noqa: F811
    """Whether its tests pass or fail, it must leave the cloud as it found it."""
    before = _inventory(admin)
    yield Tempest(admin, tmp_path)
    assert _inventory(admin) == before
