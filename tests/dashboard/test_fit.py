"""A cloud without the extension or with an older one, and a Horizon that the plugin doesn't fit."""

import pytest

from sandbox import SandboxError, config
from sandbox import horizon as sandbox_horizon
from tests.dashboard import pages
from tests.dashboard.pages import ports_tab
from tests.upgrade.conftest import release, released_python  # noqa: F401

# Appended to local_settings.py: changes Horizon just before the plugin checks it.
CHANGE = """
from django.apps import AppConfig
class Changed(AppConfig):
    name = "local"
    def ready(self):
        from openstack_dashboard.api import neutron
        from openstack_dashboard.dashboards.admin.instances import tabs
        {}
ADD_INSTALLED_APPS.insert(0, "local.local_settings.Changed")
"""


@pytest.mark.cloud(neutron=config.STOCK_NEUTRON)
def test_without_the_extension_the_plugin_shows_nothing(as_, alice, neutron):
    server, visitor = alice.boot(), as_("alice")
    alice.lock(server)

    with neutron.journal() as journal:
        assert "Lock" not in visitor.open(ports_tab(alice.private)).text("#ports")
        assert "Lock" not in visitor.open(f"/project/networks/ports/{server.port}/detail").text()
        assert "Port Lock" not in visitor.open(f"/project/instances/{server.id}/").text()
        assert "Lock" not in visitor.open("/project/routers/").text()

    asked = [each["path"] for each in journal if "lock" in each["path"]]
    assert asked and set(asked) == {"/v2.0/port-lock-settings"}


@pytest.fixture
def older_neutron_half(cloud, released_python):  # noqa: F811
    current = cloud.pythons["neutron"]
    cloud.install("neutron", released_python("1.1"))
    cloud.restart("neutron")
    yield
    cloud.install("neutron", current)
    cloud.restart("neutron")


def test_beside_an_older_neutron_half_the_tab_says_so(as_, payroll, older_neutron_half):
    alice = as_("alice").open(pages.lock_tab(payroll.server))
    assert "or newer in Neutron, which has 1.1.0" in alice.text("#port_lock")

    assert "Address" not in alice.open("/project/routers/").text("#routers")
    alice.open(ports_tab(payroll.network))
    alice.choose(payroll.port, "Edit Port").locator("label", has_text="Enable Admin State").click()
    alice.submit()
    assert f"belongs to locked server {payroll.server.id}" in alice.errors()[0]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ("neutron.networkclient = lambda request, region: None", "neutron.networkclient(request)"),
        ("del tabs.AdminInstanceDetailTabs", "AdminInstanceDetailTabs is missing"),
    ],
)
def test_a_horizon_that_differs_does_not_start(cloud, horizon, change, complaint):
    changed = sandbox_horizon.running(cloud.site, "changed", CHANGE.format(change))

    with pytest.raises(SandboxError) as failure, changed:
        pass

    last_line = str(failure.value).splitlines()[-1]
    assert "doesn't fit this Horizon" in last_line and complaint in last_line
    assert "remove nova_port_lock.dashboard from ADD_INSTALLED_APPS" in last_line
