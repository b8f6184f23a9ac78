import pytest

from sandbox import heat as sandbox_heat
from sandbox import seed
from sandbox.site import PASSWORD
from tests.support.user import User, new_id, ok


@pytest.fixture(scope="session")
def heat(cloud):
    with sandbox_heat.running(cloud) as url:
        yield url


def _new(cloud, kind, **fields):
    admin, url = seed.log_in(cloud.site, "admin"), cloud.site.url("keystone") + "/v3"
    return ok(admin.post(f"{url}/{kind}s", json={kind: {**fields, "domain_id": "default"}}))[kind]


def _member(cloud, monkeypatch, name, project_name, project):
    admin, url = seed.log_in(cloud.site, "admin"), cloud.site.url("keystone") + "/v3"
    user = _new(cloud, "user", name=name, password=PASSWORD)["id"]
    role = ok(admin.get(f"{url}/roles?name=member"))["roles"][0]["id"]
    ok(admin.put(f"{url}/projects/{project}/users/{user}/roles/{role}"))
    monkeypatch.setitem(seed.ACCOUNTS, name, (project_name, ["member"]))
    return User(cloud, name)


@pytest.fixture
def tenant(cloud, monkeypatch):
    """A member of a new, empty project of the same name."""
    name = f"tenant-{new_id()[:8]}"
    return _member(cloud, monkeypatch, name, name, _new(cloud, "project", name=name)["id"])


@pytest.fixture
def colleague(cloud, monkeypatch, tenant):
    return _member(cloud, monkeypatch, f"{tenant.name}-colleague", tenant.name, tenant.project)
