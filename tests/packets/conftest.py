import functools
import time

import pytest

from sandbox import cloud as sandbox
from sandbox import ovn
from sandbox.packets import agents
from sandbox.packets.switch import Switch
from tests.packets.support.probes import Probes
from tests.packets.support.project import Project


def pytest_addoption(parser):
    parser.addoption(
        "--ml2-ovs",
        action="store_true",
        help="run the brief selection on ML2/OVS with Neutron's agents, instead of OVN",
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("--ml2-ovs", False):
        left_out = [item for item in items if not item.get_closest_marker("brief")]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]


@pytest.fixture(scope="session")
def on_agents(request):
    return request.config.getoption("--ml2-ovs", False)


@pytest.fixture(scope="session")
def cloud(request, on_agents):
    if request.config.getoption("--profile") != "packets":
        pytest.exit(
            "The tests in tests/packets need --profile packets.", pytest.ExitCode.USAGE_ERROR
        )
    with agents.running({}) if on_agents else sandbox.running("packets") as up:
        yield up
        if request.session.testsfailed:
            up.keep_files = True
            print(f"\nThe services' logs are in {up.site.root}/log")


@pytest.fixture(scope="session")
def probes(cloud, on_agents):
    switch = Switch(cloud.site)
    if on_agents:
        # Nothing tells when the agents have caught up.
        return Probes(switch, functools.partial(time.sleep, 3), rounds=25)
    return Probes(switch, functools.partial(ovn.settle, cloud.site), rounds=8)


@pytest.fixture(scope="session")
def _built():
    return []


@pytest.fixture
def project(request, _built, alice, admin, probes):
    """A project whose probes all pass. It is slow to build, so tests share it: leave it whole."""
    if not _built:
        _built.append(Project(alice, admin, probes.switch))
        assert probes.stopped(_built[0]) == set()
    failures = request.session.testsfailed
    yield _built[0]
    if request.session.testsfailed > failures:
        _built.pop().close()


@pytest.fixture
def unlocked(project):
    project.set_locked(False)
    return project


@pytest.fixture
def locked(project):
    project.set_locked(True)
    return project
