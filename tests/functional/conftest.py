import warnings

import pytest

from sandbox import cloud as sandbox
from tests.functional.support.commands import Commands
from tests.functional.support.neutron import NeutronControl
from tests.functional.support.user import User, new_id, ok


@pytest.fixture(scope="session")
def cloud(request, profile):
    with sandbox.running(profile) as running:
        yield running
        if request.session.testsfailed:
            running.keep_files = True
            # Not printed, as that wouldn't get out of a parallel run.
            warnings.warn(f"The services' logs are in {running.site.root}/log", stacklevel=1)


@pytest.fixture(autouse=True)
def configured(request, cloud):
    """Every test starts with all services up, configured as its `cloud` marker says."""
    marker = request.node.get_closest_marker("cloud")
    cloud.start(*cloud.names("backend"))
    cloud.configure(**{"neutron": {}, "nova": {}, **(marker.kwargs if marker else {})})


@pytest.fixture(scope="session")
def alice(cloud):
    """A member, who owns the servers."""
    return User(cloud, "alice")


@pytest.fixture(scope="session")
def carol(cloud):
    """Alice's colleague."""
    return User(cloud, "carol")


@pytest.fixture(scope="session")
def bob(cloud):
    """A member of another project."""
    return User(cloud, "bob")


@pytest.fixture(scope="session")
def admin(cloud):
    return User(cloud, "admin")


@pytest.fixture(scope="session")
def service(cloud):
    """An account with the service role, like Octavia's."""
    return User(cloud, "octavia")


@pytest.fixture(params=["alice", "admin"])
def anyone(request):
    """The owner, and then an admin."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def commands(cloud):
    return Commands(cloud)


@pytest.fixture(scope="session")
def neutron(cloud):
    return NeutronControl(cloud)


@pytest.fixture(scope="session")
def _spare(alice):
    return alice.boot()


@pytest.fixture
def server(_spare, alice, admin):
    """An unlocked server with one port. Reused, as a boot takes seconds: leave it whole."""
    yield _spare
    _spare.cloud.start(*_spare.cloud.names("backend", "neutron", "nova"))
    admin.unlock(_spare)


@pytest.fixture
def locked(server, alice):
    alice.lock(server, "payroll run")
    return server


@pytest.fixture
def lock_port(alice, service):
    """Make a port a locked server's, with no boot. The project is alice's by default."""
    servers = []

    def lock(port, **fields):
        servers.append(new_id())
        ok(service.update_port(port, device_id=servers[-1], device_owner="compute:nova"))
        service.create("port_lock", device_id=servers[-1], **{"project_id": alice.project} | fields)
        return servers[-1]

    yield lock
    for server in servers:
        service.neutron.delete(f"/port-locks/{server}")


@pytest.fixture
def no_waivers_left(cloud):
    """For tests whose waivers are wide enough to let another test's requests pass."""
    yield
    with cloud.database("neutron").begin() as connection:
        connection.exec_driver_sql("DELETE FROM port_lock_waivers")


@pytest.fixture
def changed_upstream(cloud):
    """Stand in for a later release: run some code as soon as a module is imported."""
    path = cloud.site.root / "path" / "sitecustomize.py"

    def change(module, statement):
        path.write_text(
            "import wrapt\n"
            f"@wrapt.when_imported({module!r})\n"
            f"def change(module):\n    {statement}\n"
        )

    yield change
    path.unlink()
