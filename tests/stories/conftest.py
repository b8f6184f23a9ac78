"""Each `openstack` call takes seconds, so set-up and checks speak HTTP."""

import functools

import pytest

from nova_port_lock import api
from tests.functional.conftest import configured  # noqa: F401
from tests.stories.estate import Estate
from tests.stories.terminal import Terminal
from tests.support.user import ok


@pytest.fixture(autouse=True)
def _no_waivers_or_address_locks_stay(configured, admin):  # noqa: F811
    yield
    for path, key in ((api.WAIVER_PATH, api.WAIVERS), (api.ADDRESS_LOCK_PATH, api.ADDRESS_LOCKS)):
        for each in ok(admin.neutron.get(path))[key]:
            ok(admin.neutron.delete(f"{path}/{each['id']}"))


@pytest.fixture(scope="session")
def terminal(commands):
    """Gives a user's."""
    return functools.partial(Terminal, commands)


@pytest.fixture
def payroll(alice, admin):
    """Alice's, with its server unlocked."""
    estate = Estate(alice, "books")
    yield estate
    estate.retire(admin)


@pytest.fixture
def lab(bob, admin):
    """Bob's, likewise."""
    estate = Estate(bob, "bench")
    yield estate
    estate.retire(admin)
