"""A cloud without the extension, and a Horizon that the plugin doesn't fit."""

import pytest

from sandbox import SandboxError, config
from sandbox import horizon as sandbox_horizon
from tests.dashboard.test_ports import ports_tab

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
def test_without_the_extension_the_plugin_shows_nothing_and_asks_nothing(as_, alice, neutron):
    server, visitor = alice.boot(), as_("alice")
    alice.lock(server)

    with neutron.journal() as journal:
        assert "Lock" not in visitor.open(ports_tab(alice.private)).text("#ports")
        assert "Lock" not in visitor.open(f"/project/networks/ports/{server.port}/detail").text()
        assert "Port Lock" not in visitor.open(f"/project/instances/{server.id}/").text()

    assert journal and not [each for each in journal if "lock" in each["path"]]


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
