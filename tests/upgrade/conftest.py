"""Each test here boots a cloud of its own, with Nova or Neutron from another virtualenv."""

import functools

import pytest

from sandbox import environment
from tests.upgrade.story import COMMITS


@pytest.fixture(scope="session")
def release():
    """The OpenStack release that the tests run in."""
    return environment.running_release()


@pytest.fixture(scope="session")
def last_years_python(release):
    """The OpenStack of a year before, with this checkout."""
    year, number = release.split(".")
    earlier = f"{int(year) - 1}.{number}"
    if earlier not in environment.RELEASES:
        pytest.fail(f"{earlier} is not supported, so run these tests on a release after {release}.")
    return environment.prepare(earlier)


@pytest.fixture(scope="session")
def released_python(release, tmp_path_factory):
    """For a version: this OpenStack, with that nova-port-lock from the repository's history."""

    @functools.cache
    def build(version):
        return environment.with_commit(
            COMMITS[version], release, tmp_path_factory.mktemp("released")
        )

    return build
