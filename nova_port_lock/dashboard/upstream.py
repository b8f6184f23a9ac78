"""All that the plugin wraps or extends in Horizon, and the check that it is there."""

from __future__ import annotations

import importlib.metadata
import pkgutil
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from nova_port_lock.patching import Target, UnsupportedUpstream

# Older Horizons send some requests through neutronclient, where we wouldn't see a refusal.
OLDEST = 27

_PANELS = "openstack_dashboard.dashboards"
NETWORK_CLIENT = Target("openstack_dashboard.api.neutron", "networkclient", "request")
NOVA_CLIENT = Target("openstack_dashboard.api._nova", "novaclient", "request, version")
# The admin's port table and an instance's Interfaces inherit from this one.
PORTS_TABLE = Target(
    f"{_PANELS}.project.networks.ports.tables.PortsTable",
    "__init__",
    "self, request, data, needs_form_wrapper, kwargs",
)
PORT_OVERVIEW = Target(f"{_PANELS}.project.networks.ports.tabs.OverviewTab", "render", "self")
ANGULAR_PAGES = [
    Target(f"horizon.browsers.views.{view}", "get_template_names", "self")
    for view in ("AngularIndexView", "AngularDetailsView")
]
# For each dashboard: the tabs of an instance's page, and the URLs of its panel.
INSTANCE_TABS = {
    "project": f"{_PANELS}.project.instances.tabs.InstanceDetailTabs",
    "admin": f"{_PANELS}.admin.instances.tabs.AdminInstanceDetailTabs",
}
INSTANCE_URLS = {name: f"{_PANELS}.{name}.instances.urls.urlpatterns" for name in INSTANCE_TABS}


def _misfit(difference: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(
        f"nova-port-lock's plugin doesn't fit this Horizon: {difference}. Install a release of "
        "nova-port-lock that supports it, or remove nova_port_lock.dashboard from "
        "ADD_INSTALLED_APPS."
    )


def find(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise _misfit(f"{name} is missing") from error


def check() -> None:
    version = importlib.metadata.version("horizon")
    if int(version.partition(".")[0]) < OLDEST:
        raise _misfit(f"it is release {version}, and the plugin needs {OLDEST} or newer")
    for target in (NETWORK_CLIENT, NOVA_CLIENT, PORTS_TABLE, PORT_OVERVIEW, *ANGULAR_PAGES):
        try:
            target.check(find(target.owner))
        except UnsupportedUpstream:
            raise _misfit(f"it has no {target.owner}.{target.name}({target.parameters})") from None
    for name in (*INSTANCE_TABS.values(), *INSTANCE_URLS.values()):
        find(name)
