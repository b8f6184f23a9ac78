"""Each `openstack` call takes seconds, so set-up and checks speak HTTP."""

import functools

import pytest

from nova_port_lock import api
from tests.functional.conftest import (  # noqa: F401
    admin,
    alice,
    bob,
    cloud,
    commands,
    configured,
    neutron,
    service,
)
from tests.functional.support.user import User, ok
from tests.stories.estate import Estate
from tests.stories.terminal import Terminal


@pytest.fixture(autouse=True)
def _as_the_manual_installs_it(configured, neutron, admin):  # noqa: F811
    with neutron.options(path_protection="enforce", tag_passes="owner"):
        yield
    for path, key in ((api.WAIVER_PATH, api.WAIVERS), (api.ADDRESS_LOCK_PATH, api.ADDRESS_LOCKS)):
        for each in ok(admin.neutron.get(path))[key]:
            ok(admin.neutron.delete(f"{path}/{each['id']}"))


@pytest.fixture(scope="session")
def carol(cloud):  # noqa: F811
    """Alice's colleague."""
    return User(cloud, "carol")


@pytest.fixture(scope="session")
def terminal(commands):  # noqa: F811
    """Gives a user's."""
    return functools.partial(Terminal, commands)


@pytest.fixture(scope="session")
def _estates():
    return functools.cache(Estate)


@pytest.fixture
def payroll(_estates, alice, admin):  # noqa: F811
    """Alice's, with its server unlocked. Reused, as a boot takes seconds."""
    estate = _estates(alice, "books")
    yield estate
    admin.unlock(estate.server)


@pytest.fixture
def lab(_estates, bob, admin):  # noqa: F811
    """Bob's, likewise."""
    estate = _estates(bob, "bench")
    yield estate
    admin.unlock(estate.server)
