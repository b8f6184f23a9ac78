import pytest

from tests.support.user import new_id, ok

_WIRING = [
    *("id", "device_owner", "binding:host_id", "admin_state_up", "fixed_ips", "tags"),
    *("security_groups", "allowed_address_pairs", "trunk_details"),
]


@pytest.fixture(autouse=True)
def configured(request, cloud):
    """Every test starts with all services up, configured as its `cloud` marker says."""
    marker = request.node.get_closest_marker("cloud")
    cloud.start(*cloud.names("backend"))
    cloud.configure(**{"neutron": {}, "nova": {}, **(marker.kwargs if marker else {})})


@pytest.fixture(scope="session")
def _spare(alice):
    return alice.boot()


@pytest.fixture
def server(_spare, alice, admin):
    """An unlocked server with one port. Reused, as a boot takes seconds: leave it whole."""
    before = admin.ports(device_id=_spare.id, fields=_WIRING)
    yield _spare
    _spare.cloud.start(*_spare.cloud.names("backend", "neutron", "nova"))
    admin.unlock(_spare)
    assert admin.ports(device_id=_spare.id, fields=_WIRING) == before, (
        "The next test needs it whole"
    )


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
def no_waivers_left(configured, cloud):
    """For tests that list all waivers, or make one that would let another test's requests pass."""

    def clear():
        with cloud.database("neutron").begin() as connection:
            connection.exec_driver_sql("DELETE FROM port_lock_waivers")

    clear()
    yield
    clear()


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
