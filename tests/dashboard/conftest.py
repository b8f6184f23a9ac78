import importlib
import shutil
import sys

import pytest

from nova_port_lock import api
from sandbox import cloud as sandbox
from sandbox import horizon as sandbox_horizon
from tests.dashboard.estate import REASON, Estate
from tests.dashboard.visitor import Visitor
from tests.support.user import ok

ENFORCING = {
    "port_lock": {"in_use_protection": "enforce"},
    # With this, OVN gives each network a port that the tab must name.
    "ovn": {"ovn_metadata_enabled": True},
}


@pytest.fixture(scope="session")
def browser():
    # The first is the same engine without a browser's own windows, and takes far less time.
    names = ("chromium-headless-shell", "chromium", "chromium-browser")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.exit("These tests need chromium on PATH. On Debian: apt-get install chromium", 1)
    # Playwright is pinned with Horizon. Last on the path, it hides none of the cloud's packages.
    sys.path += map(str, sandbox_horizon.prepare().glob("lib/python*/site-packages"))
    with importlib.import_module("playwright.sync_api").sync_playwright() as playwright:
        # The browser can reach the sandbox and nothing else.
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(
            executable_path=program, args=[only_loopback, "--no-proxy-server", "--disable-gpu"]
        )


@pytest.fixture(scope="session")
def cloud(request, browser):
    with sandbox.running(request.config.getoption("--profile"), {"neutron": ENFORCING}) as running:
        yield running
        if request.session.testsfailed:
            running.keep_files = True
            print(f"\nThe logs and each failure's screenshot are in {running.site.root}/log")


@pytest.fixture(autouse=True)
def configured(request, cloud):
    marker = request.node.get_closest_marker("cloud")
    cloud.configure(**{"neutron": ENFORCING, **(marker.kwargs if marker else {})})


@pytest.fixture(scope="session")
def horizon(cloud):
    with sandbox_horizon.running(cloud.site) as url:
        yield url


@pytest.fixture(scope="session")
def _estate(alice):
    return Estate(alice)


@pytest.fixture
def payroll(_estate, alice, admin):
    """Alice's locked server, and its path. Reused: leave it whole."""
    alice.lock(_estate.server, REASON)
    yield _estate
    admin.unlock(_estate.server)


@pytest.fixture
def spare(alice, admin):
    """Like `payroll`, for one test to take apart."""
    estate = Estate(alice)
    alice.lock(estate.server, REASON)
    yield estate
    admin.unlock(estate.server)


@pytest.fixture
def options(neutron):
    """options(tag_passes="none") reloads Neutron with that for the rest of the test."""
    yield lambda **more: neutron.reload(**{**ENFORCING["port_lock"], **more})
    neutron.reload(**ENFORCING["port_lock"])


@pytest.fixture(autouse=True)
def _no_waivers_or_address_locks_stay(configured, admin):
    yield
    for path, key in ((api.WAIVER_PATH, api.WAIVERS), (api.ADDRESS_LOCK_PATH, api.ADDRESS_LOCKS)):
        # Some tests run against a Neutron that has neither.
        for each in admin.neutron.get(path).json().get(key, ()):
            ok(admin.neutron.delete(f"{path}/{each['id']}"))


@pytest.fixture(scope="session")
def _visitors():
    return {}


@pytest.fixture
def as_(request, _visitors, browser, horizon, cloud):
    """as_("alice") is her browser, logged in."""

    def visitor(name):
        if name not in _visitors:
            _visitors[name] = Visitor(browser, horizon, name)
        return _visitors[name]

    failures = request.session.testsfailed
    yield visitor
    if request.session.testsfailed > failures:
        for name, each in _visitors.items():
            each.page.screenshot(path=cloud.site.root / "log" / f"{request.node.name}-{name}.png")
