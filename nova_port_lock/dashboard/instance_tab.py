"""The Port Lock tab of an instance's page."""

from __future__ import annotations

import logging
from typing import Any

from django import urls
from django.utils.translation import gettext_lazy as _
from horizon import tables, tabs
from openstack_dashboard.api import neutron

from nova_port_lock import sdk
from nova_port_lock.dashboard import holdings, locks
from nova_port_lock.dashboard.holdings import Holding
from nova_port_lock.text import printable

LOG = logging.getLogger(__name__)

_PAGES = {
    "network": "networks:detail",
    "subnet": "networks:subnets:detail",
    "router": "routers:detail",
    "port": "networks:ports:detail",
    # Only the project dashboard has the first, and only the admin's has the second.
    "security_group": "security_groups:detail",
    "floatingip": "floating_ips:detail",
}


class _NameColumn(tables.WrappingColumn):
    def get_link_url(self, datum: Holding) -> str | None:
        if datum.resource is None or datum.type not in _PAGES:
            return None
        page = f"horizon:{locks.dashboard_of(self.table.request)}:{_PAGES[datum.type]}"
        try:
            return str(urls.reverse(page, args=[datum.id]))
        except urls.NoReverseMatch:
            return None


class Exempt(tables.LinkAction):
    name = "port_lock_exempt"
    verbose_name = _("Exempt")
    classes = ("ajax-modal",)
    for_exempt_rows = False

    def allowed(self, request: Any, datum: Holding) -> bool:
        return datum.exempt == self.for_exempt_rows and datum.may_toggle(request)

    def get_link_url(self, datum: Holding) -> str:
        view = f"horizon:{locks.dashboard_of(self.table.request)}:instances:{self.name}"
        return str(urls.reverse(view, args=[self.table.kwargs["server_id"], datum.id]))


class Hold(Exempt):
    name = "port_lock_hold"
    verbose_name = _("Clear Exemption")
    for_exempt_rows = True


class LockedPortsTable(tables.DataTable):
    name = _NameColumn(
        lambda port: port.resource and port.resource.name or port.id,
        link=True,
        verbose_name=_("Name"),
    )

    class Meta:
        name = "locked_ports"
        verbose_name = _("Locked Ports")
        hidden_title = False


class _StateColumn(tables.Column):
    def get_raw_data(self, datum: Holding) -> Any:
        if datum.exempt:
            return _("Exempt through its parent") if datum.follows_parent else _("Exempt")
        return _("Held") if self.table.kwargs["enforced"] else _("Not enforced")


class PathTable(tables.DataTable):
    kind = tables.Column("kind", verbose_name=_("Type"))
    name = _NameColumn("name", link=True, verbose_name=_("Name"))
    state = _StateColumn("state", verbose_name=_("State"))

    class Meta:
        name = "lock_path"
        verbose_name = _("Path")
        hidden_title = False
        row_actions = (Exempt, Hold)


class PortLockTab(tabs.Tab):
    name = _("Port Lock")
    slug = "port_lock"
    template_name = "port_lock/_instance_tab.html"
    preload = False

    def allowed(self, request: Any) -> bool:
        try:
            return locks.has_extension(request)
        except locks.SERVICE_ERRORS as error:
            LOG.warning("Unable to list Neutron's extensions: %s", error)
            return False

    def get_context_data(self, request: Any) -> dict[str, Any]:
        instance = self.tab_group.kwargs["instance"]
        try:
            found = locks.of_servers(request, [instance.id])
            return self._describe(request, found[0]) if found else {"instance": instance}
        except locks.SERVICE_ERRORS as error:
            LOG.warning("Unable to read the port lock of %s: %s", instance.id, error)
            return {"failed": True}

    def _describe(self, request: Any, lock: sdk.PortLock) -> dict[str, Any]:
        context = {
            "lock": lock,
            "reason": printable(lock.reason or ""),
            "ports": LockedPortsTable(request, holdings.ports(request, lock)),
        }
        if path := holdings.path(request, lock.id):
            settings = sdk.PortLockSettings.read(neutron.networkclient(request))
            enforced = settings.path_protection == "enforce"
            table = PathTable(request, path, server_id=lock.id, enforced=enforced)
            context.update(path=table, enforced=enforced)
        return context
