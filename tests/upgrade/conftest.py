"""Each test here boots a cloud of its own, with Nova or Neutron from another virtualenv."""

import functools
import importlib.metadata
import subprocess
import sys

import pytest

from sandbox import CHECKOUT, environment
from tests.upgrade.story import COMMITS


@pytest.fixture(scope="session")
def release():
    """The OpenStack release that the tests run in."""
    pin = f"nova=={importlib.metadata.version('nova')}"
    pins = {name: (environment.PINS / f"{name}.txt").read_text() for name in environment.RELEASES}
    (found,) = (name for name, text in pins.items() if pin in text.split())
    return found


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
        home, commit = tmp_path_factory.mktemp("released"), COMMITS[version]
        source, python = home / "source.tar.gz", home / "venv" / "bin" / "python"
        archive = ["git", "archive", "--prefix=source/", f"--output={source}", commit]
        if subprocess.run(archive, cwd=CHECKOUT).returncode:
            pytest.fail(f"These tests need commit {commit}. Try: git fetch --unshallow")
        environment.uv("venv", "--python", sys.executable, home / "venv")
        pins = environment.PINS / f"{release}.txt"
        environment.uv("pip", "install", "--python", python, "--requirement", pins, source)
        return python

    return build
