"""All that the plugin wraps or extends in Horizon, and the check that it is there."""

from __future__ import annotations

import functools
import importlib.metadata
import pkgutil
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from nova_port_lock.patching import Target, UnsupportedUpstream, Wrapper

# The Horizon of OpenStack 2024.1.
OLDEST = 24

_API = "openstack_dashboard.api"
_PANELS = "openstack_dashboard.dashboards"
_PORTS = f"{_PANELS}.project.networks.ports"
_TABLE_INIT = "self, request, data, needs_form_wrapper, kwargs"

# Horizon 24 has only the old client, 27 only the new one, and those between use both.
NETWORK_CLIENT = Target(f"{_API}.neutron", "networkclient", "request")
OLD_NETWORK_CLIENT = Target(f"{_API}.neutron", "neutronclient", "request")
# Stays because it was released.
NOVA_CLIENT = Target(f"{_API}._nova", "novaclient", "request, version")

TAKE_ACTION = Target(
    "horizon.tables.base.DataTable", "take_action", "self, action_name, obj_id, obj_ids"
)
SPLIT_MESSAGE = Target("horizon.templatetags.splitfilter", "split_message", "value")
ANGULAR_PAGES = [
    Target(f"horizon.browsers.views.{view}", "get_template_names", "self")
    for view in ("AngularIndexView", "AngularDetailsView")
]
TOPOLOGY_PAGE = Target(
    f"{_PANELS}.project.network_topology.views.NetworkTopologyView", "get_template_names", "self"
)

# The admin's tables inherit from these, and so does an instance's Interfaces.
_TABLES = {
    "port": f"{_PORTS}.tables.PortsTable",
    "floatingip": f"{_PANELS}.project.floating_ips.tables.FloatingIPsTable",
    "router": f"{_PANELS}.project.routers.tables.RoutersTable",
}
PORTS_TABLE, FLOATING_IPS_TABLE, ROUTERS_TABLE = (
    Target(table, "__init__", _TABLE_INIT) for table in _TABLES.values()
)
ADDRESS_ACTIONS = {
    kind: Target(table, "get_row_actions", "self, datum") for kind, table in _TABLES.items()
}
INSTANCE_ACTIONS, ADMIN_INSTANCE_ACTIONS = (
    Target(f"{_PANELS}.{table}", "get_row_actions", "self, datum")
    for table in (
        "project.instances.tables.InstancesTable",
        "admin.instances.tables.AdminInstancesTable",
    )
)

PORT_OVERVIEW = Target(f"{_PORTS}.tabs.OverviewTab", "render", "self")
ADMIN_PORT_BY_ID = Target(
    f"{_PANELS}.admin.networks.ports.tables.PortsTable", "get_object_by_id", "self, lookup"
)
PORT_FORM = Target(f"{_PORTS}.views.UpdateView", "get_initial", "self")
GROUPS_FORM = Target(
    f"{_PORTS}.sg_base.BaseSecurityGroupsAction", "__init__", "self, request, args, kwargs"
)

DELETE_ROUTER = Target(
    f"{_PANELS}.project.routers.tables.DeleteRouter", "delete", "self, request, obj_id"
)
EDIT_INSTANCE = Target(
    f"{_PANELS}.project.instances.workflows.update_instance.UpdateInstance", "finalize", "self"
)
EDIT_TRUNK = Target(f"{_API}.neutron", "trunk_update", "request, trunk_id, old_trunk, new_trunk")

# For each dashboard: the tabs of an instance's page, and the URLs of the panels that get dialogs.
INSTANCE_TABS = {
    "project": f"{_PANELS}.project.instances.tabs.InstanceDetailTabs",
    "admin": f"{_PANELS}.admin.instances.tabs.AdminInstanceDetailTabs",
}
INSTANCE_URLS = {name: f"{_PANELS}.{name}.instances.urls.urlpatterns" for name in INSTANCE_TABS}
NETWORK_URLS = {name: f"{_PANELS}.{name}.networks.urls.urlpatterns" for name in INSTANCE_TABS}

# What the plugin's classes inherit from, and what its code reads.
_USED = (
    f"{_PANELS}.project.instances.tables.DetachInterface",
    f"{_PANELS}.project.instances.tables.ACTIVE_STATES",
    f"{_PANELS}.project.instances.tables.STATUS_DISPLAY_CHOICES",
    f"{_PANELS}.project.instances.views.DetachInterfaceView",
    f"{_PORTS}.views.UpdateView._get_object",
    "horizon.tables.base.DataTable._filter_action",
    "horizon.tables.base.DataTable._populate_data_cache",
)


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


@functools.cache
def _major_version() -> int:
    return int(importlib.metadata.version("horizon").partition(".")[0])


def tag_rule(verb: str, resource_type: str) -> str:
    """The rule for setting or clearing a tag, in Horizon's copy of Neutron's policy."""
    if _major_version() < 27:
        return f"{verb}_{resource_type}s_tags"
    return f"{verb}_{resource_type}:tags"


def has(target: Target) -> bool:
    return hasattr(find(target.owner), target.name)


def wrap(target: Target, wrapper: Wrapper) -> None:
    try:
        target.wrap(find(target.owner), wrapper)
    except UnsupportedUpstream:
        raise _misfit(f"it has no {target.owner}.{target.name}({target.parameters})") from None


def check() -> None:
    """All but the wrapped functions, which `wrap` checks."""
    if _major_version() < OLDEST:
        raise _misfit(f"it is release {_major_version()}, and the plugin needs {OLDEST} or newer")
    if not has(NETWORK_CLIENT) and not has(OLD_NETWORK_CLIENT):
        raise _misfit(f"it has no {NETWORK_CLIENT.owner}.{NETWORK_CLIENT.name}")
    for name in (*INSTANCE_TABS.values(), *INSTANCE_URLS.values(), *NETWORK_URLS.values(), *_USED):
        find(name)
