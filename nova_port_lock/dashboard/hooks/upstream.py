"""Find and wrap Horizon's code, or stop Horizon where it differs from what the plugin knows."""

from __future__ import annotations

import pkgutil
from importlib import metadata
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from nova_port_lock.patching import Target, UnsupportedUpstream, Wrapper

PANELS = "openstack_dashboard.dashboards"
# The Horizon of OpenStack 2024.1.
_OLDEST = 24
# What the plugin's classes inherit from, and what its code reads.
_USED = (
    f"{PANELS}.project.instances.tables.DetachInterface",
    f"{PANELS}.project.instances.tables.ACTIVE_STATES",
    f"{PANELS}.project.instances.tables.STATUS_DISPLAY_CHOICES",
    f"{PANELS}.project.instances.views.DetachInterfaceView",
    f"{PANELS}.project.networks.ports.views.UpdateView._get_object",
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


def wrap(owner: str, name: str, parameters: str, wrapper: Wrapper) -> None:
    try:
        Target(owner, name, parameters).wrap(find(owner), wrapper)
    except UnsupportedUpstream:
        raise _misfit(f"it has no {owner}.{name}({parameters})") from None


def check() -> None:
    """What the plugin's modules need before they can be imported."""
    if (release := int(metadata.version("horizon").partition(".")[0])) < _OLDEST:
        raise _misfit(f"it is release {release}, and the plugin needs {_OLDEST} or newer")
    for name in _USED:
        find(name)
