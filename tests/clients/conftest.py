import pytest

from sandbox import heat as sandbox_heat
from sandbox import seed
from sandbox.site import PASSWORD
from tests.support.user import User, new_id, ok


@pytest.fixture(scope="session")
def heat(cloud):
    with sandbox_heat.running(cloud) as url:
        yield url


@pytest.fixture
def tenant(cloud, monkeypatch):
    """A member of a new, empty project."""
    name = f"tenant-{new_id()[:8]}"
    admin, url = seed.log_in(cloud.site, "admin"), cloud.site.url("keystone") + "/v3"
    named = {"name": name, "domain_id": "default"}
    project = ok(admin.post(f"{url}/projects", json={"project": named}))["project"]["id"]
    account = {"user": {**named, "password": PASSWORD}}
    user = ok(admin.post(f"{url}/users", json=account))["user"]["id"]
    role = ok(admin.get(f"{url}/roles?name=member"))["roles"][0]["id"]
    ok(admin.put(f"{url}/projects/{project}/users/{user}/roles/{role}"))
    monkeypatch.setitem(seed.ACCOUNTS, name, (name, ["member"]))
    return User(cloud, name)
