"""Accounts for one test, beside those that every sandbox has."""

from sandbox import seed
from sandbox.site import PASSWORD
from tests.support.user import User, new_id, ok


def new_member(cloud, monkeypatch, beside=None):
    """A member of a new, empty project of the same name, or else of that user's project."""
    admin, url = seed.log_in(cloud.site, "admin"), cloud.site.url("keystone") + "/v3"
    name = f"tenant-{new_id()[:8]}"

    def new(kind, **fields):
        body = {kind: {"name": name, "domain_id": "default", **fields}}
        return ok(admin.post(f"{url}/{kind}s", json=body))[kind]["id"]

    project, user = beside.project if beside else new("project"), new("user", password=PASSWORD)
    role = ok(admin.get(f"{url}/roles?name=member"))["roles"][0]["id"]
    ok(admin.put(f"{url}/projects/{project}/users/{user}/roles/{role}"))
    monkeypatch.setitem(seed.ACCOUNTS, name, (beside.name if beside else name, ["member"]))
    return User(cloud, name)
