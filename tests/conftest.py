import warnings

import hypothesis
import pytest

from sandbox import cloud as sandbox
from sandbox.site import PROFILES
from tests.support.commands import Commands
from tests.support.neutron import NeutronControl
from tests.support.user import User

hypothesis.settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--profile",
        choices=PROFILES,
        default="embedded",
        help="the sandbox profile that the functional tests run on",
    )


@pytest.fixture(scope="session")
def profile(request):
    return request.config.getoption("--profile")


def pytest_collection_modifyitems(config, items):
    profile = config.getoption("--profile")

    def fits(item):
        for only in ("galera", "ovn"):
            if item.get_closest_marker(only):
                return profile == only
        if profile == "embedded" and any(map(item.get_closest_marker, ("heavy", "long"))):
            return False
        # Tests marked `full` use all three computes, and both cells.
        return profile in ("full", "ovn") or not item.get_closest_marker("full")

    config.hook.pytest_deselected(items=[item for item in items if not fits(item)])
    items[:] = filter(fits, items)

    def configuration(item):
        marker = item.get_closest_marker("cloud")
        overrides = marker.kwargs if marker else {}
        return str(overrides.get("nova", "")), str(overrides.get("neutron", ""))

    # Tests that need the same configuration run together, since a change means a restart.
    items.sort(key=configuration)


@pytest.fixture(scope="session")
def cloud(request, profile):
    """A suite that needs another cloud overrides this, and so can't share a run."""
    with sandbox.running(profile) as running:
        yield running
        if request.session.testsfailed:
            running.keep_files = True
            # Not printed, as that wouldn't get out of a parallel run.
            warnings.warn(f"The services' logs are in {running.site.root}/log", stacklevel=1)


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
