"""The Port Lock tab of an instance's page."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Iterator, Mapping
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from horizon import tables, tabs
from openstack_dashboard.api import neutron, nova

from nova_port_lock import api, sdk
from nova_port_lock.dashboard import clients, locks, pages, tab_rows, waivers
from nova_port_lock.dashboard.standing import Standing
from nova_port_lock.dashboard.tab_rows import Row
from nova_port_lock.text import printable

LOG = logging.getLogger(__name__)


class _NameColumn(tables.Column):
    def __init__(self) -> None:
        super().__init__(
            "name", link=True, verbose_name=_("Name"), cell_attributes_getter=pages.wrapping
        )

    def get_link_url(self, datum: Row) -> str | None:
        return pages.of(self.table.request, datum.shown_with or datum.resource)


class _StateColumn(tables.Column):
    def get_raw_data(self, datum: Row) -> object:
        return self.table.kwargs["standing"].state_of(datum)


class Waive(tables.LinkAction):
    name = "port_lock_waive"
    verbose_name = _("Create Waiver")
    classes = ("ajax-modal",)

    def allowed(self, request: HttpRequest, datum: Row) -> bool:
        standing = self.table.kwargs["standing"]
        return bool(
            standing.may_waive and not (datum.follows_parent or datum.foreign or datum.exempt)
        )

    def get_link_url(self, datum: Row) -> str:
        request = self.table.request
        back = pages.tab(request, self.table.kwargs["server_id"])
        return pages.url(request, pages.WAIVE, datum.type, id=datum.id, next=back)


class Exempt(tables.LinkAction):
    name = "port_lock_exempt"
    verbose_name = _("Exempt")
    classes = ("ajax-modal",)
    page = pages.EXEMPT
    for_exempt_rows = False

    def allowed(self, request: HttpRequest, datum: Row) -> bool:
        helps = self.for_exempt_rows or self.table.kwargs["standing"].tag_passes
        return bool(helps) and datum.tagged == self.for_exempt_rows and datum.may_toggle(request)

    def get_link_url(self, datum: Row) -> str:
        request, server_id = self.table.request, self.table.kwargs["server_id"]
        back = pages.tab(request, server_id)
        return pages.url(request, self.page, server_id, datum.type, datum.id, next=back)


class ClearExemption(Exempt):
    name = "port_lock_clear_exemption"
    verbose_name = _("Clear Exemption")
    page = pages.CLEAR_EXEMPTION
    for_exempt_rows = True


class LockedPortsTable(tables.DataTable):
    name = _NameColumn()
    state = _StateColumn("state", verbose_name=_("State"))

    class Meta:
        name = "locked_ports"
        verbose_name = _("Locked Ports")
        hidden_title = False
        row_actions = (Waive,)


class PathTable(tables.DataTable):
    kind = tables.Column("kind", verbose_name=_("Type"))
    name = _NameColumn()
    state = _StateColumn("state", verbose_name=_("State"))

    class Meta:
        name = "lock_path"
        verbose_name = _("Path")
        hidden_title = False
        row_actions = (Waive, Exempt, ClearExemption)


class TaggedTable(tables.DataTable):
    kind = tables.Column("kind", verbose_name=_("Type"))
    name = _NameColumn()

    class Meta:
        name = "tagged"
        verbose_name = _("Exemptions in This Project")
        hidden_title = False
        row_actions = (ClearExemption,)


@contextlib.contextmanager
def _part(context: dict[str, Any], name: str) -> Iterator[None]:
    """A part of the tab that can't be read says so, and leaves the others standing."""
    try:
        yield
    except clients.ERRORS as error:
        LOG.warning("Unable to read the %s of %s: %s", name, context["instance"].id, error)
        context["unknown"].append(name)


class PortLockTab(tabs.Tab):
    name = _("Port Lock")
    slug = pages.TAB
    template_name = "port_lock/_instance_tab.html"
    preload = False

    def allowed(self, request: HttpRequest) -> bool:
        """Also beside a Neutron half that is too old, to say so."""
        return clients.may_have_locks(request) or neutron.is_extension_supported(request, api.ALIAS)

    def get_context_data(self, request: HttpRequest) -> dict[str, Any]:
        if problem := clients.version_problem(request):
            return {"version_problem": problem}
        instance = self.tab_group.kwargs["instance"]
        context: dict[str, Any] = {"instance": instance, "unknown": []}
        lock, live = None, []
        with _part(context, "lock"):
            lock = locks.of_servers(request, [instance.id]).get(instance.id)
            context.update(self._describe(request, instance, lock))
        with _part(context, "waivers"):
            live = waivers.live(request, instance.tenant_id)
            context["waivers"] = waivers.table(request, live, instance.id)
        if lock:
            with _part(context, "path"):
                context.update(self._held(request, lock, live))
        with _part(context, "tags"):
            shown = {each.id for each in context["path"].data} if "path" in context else set()
            tagged = tab_rows.tagged(request, instance.tenant_id)
            rest = [each for each in tagged if each.id not in shown]
            context["tagged"] = rest and TaggedTable(request, rest, server_id=instance.id)
        return context

    def _describe(
        self, request: HttpRequest, instance: nova.Server, lock: sdk.PortLock | None
    ) -> Mapping[str, object]:
        found = {"lock": lock, "reason": lock and printable(lock.reason or "")}
        # Once Nova has unlocked it, the owner may repeat that even after an admin's lock.
        set_by = lock.locked_by if lock and instance.locked else None
        if locks.may_lift(request, instance.tenant_id, set_by):
            back = pages.tab(request, instance.id)
            page = pages.UNLOCK if lock else pages.LOCK
            found["toggle_url"] = pages.url(request, page, instance.id, next=back)
        return found

    def _held(
        self, request: HttpRequest, lock: sdk.PortLock, live: list[sdk.PortLockWaiver]
    ) -> Mapping[str, object]:
        ports = tab_rows.ports(request, lock)
        standing = Standing(request, lock, {port.id for port in ports}, live)
        shared = {"server_id": lock.id, "standing": standing}
        path = tab_rows.with_foreign(request, tab_rows.path(request, lock.id), ports)
        found = {
            "standing": standing,
            "ports": LockedPortsTable(request, ports, **shared),
            "path": PathTable(request, path, **shared),
        }
        if standing.may_waive:
            back = pages.tab(request, lock.id)
            found["waive_url"] = pages.url(request, pages.WAIVE, "server", id=lock.id, next=back)
        return found
