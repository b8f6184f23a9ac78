import collections
import contextlib
import functools

import pytest

from sandbox import SandboxError, config
from sandbox import cloud as sandbox
from sandbox.libvirt import needs
from tests.libvirt.support import failed_delete, life_cycle
from tests.libvirt.support.estate import Estate
from tests.libvirt.support.journey import Journey
from tests.libvirt.support.outside import Outside
from tests.libvirt.support.patient import PatientUser

OURS = {"nova": {}, "neutron": {}}
STOCK = {"nova": config.STOCK_NOVA, "neutron": config.STOCK_NEUTRON}

Passes = collections.namedtuple("Passes", ["ours", "stock"])


@pytest.fixture(scope="session")
def cloud(request, profile):
    if profile != "libvirt":
        pytest.exit(
            "The tests in tests/libvirt need --profile libvirt.", pytest.ExitCode.USAGE_ERROR
        )
    try:
        needs.check_host()
    except SandboxError as error:
        pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
    with sandbox.running("libvirt", OURS) as up:
        yield up
        if request.session.testsfailed:
            up.keep_files = True
            print(f"\nThe services' logs are in {up.site.root}/log")


@pytest.fixture(scope="session")
def alice(cloud):
    """A member, who owns the servers."""
    return PatientUser(cloud, "alice")


@pytest.fixture(scope="session")
def admin(cloud):
    return PatientUser(cloud, "admin")


@pytest.fixture(scope="session")
def outside(cloud):
    with contextlib.closing(Outside(cloud.site)) as machine:
        yield machine


@pytest.fixture(scope="session")
def estate(alice, admin):
    return Estate(alice, admin)


@pytest.fixture(scope="session")
def passes(cloud, alice, admin, outside, estate):
    """The ends of each story's steps, by story: with our halves, and on stock.

    All stories in one fixture, as each change of sides restarts Nova and Neutron.
    """

    def travel(side):
        cloud.configure(**side)
        journey = functools.partial(Journey, admin, outside, estate)
        return {
            life_cycle: life_cycle.travel(alice, admin, estate, journey()),
            failed_delete: failed_delete.travel(alice, admin, estate, journey(), side["nova"]),
        }

    try:
        ours, stock = travel(OURS), travel(STOCK)
    finally:
        cloud.configure(**OURS)
    return {story: Passes(ours[story], stock[story]) for story in ours}
