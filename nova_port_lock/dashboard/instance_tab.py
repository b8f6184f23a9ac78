"""The Port Lock tab of an instance's page."""

from __future__ import annotations

from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from horizon import tabs
from openstack_dashboard.api import neutron

from nova_port_lock import api, sdk
from nova_port_lock.dashboard import clients, locks, pages, servers, tab_tables, terms
from nova_port_lock.text import printable


def _read_lock(request: HttpRequest, server_id: str) -> list[sdk.PortLock]:
    fields = ["id", "project_id", "locked_by", "reason", api.PROTECTION]
    return list(sdk.PortLock.list(clients.network(request), id=server_id, fields=fields))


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
            return {"problem": problem}
        instance = self.tab_group.kwargs["instance"]
        id_, project_id = instance.id, instance.tenant_id
        if (found := clients.attempt(_read_lock, request, id_)) is None:
            return {"problem": _("Unable to read this instance's port lock. Try again later.")}
        lock = found[0] if found else None
        context = {"instance": instance, "lock": lock}
        # Once Nova has unlocked it, the owner may repeat that even after an admin's lock.
        set_by = lock.locked_by if lock and instance.locked else None
        if locks.may_lift(request, project_id, set_by):
            page = pages.UNLOCK if lock else pages.LOCK
            context["toggle_url"] = pages.from_tab(request, id_, page, id_)
        if lock:
            context["reason"] = printable(lock.reason or "")
            if action := clients.attempt(servers.last_lock, request, id_):
                context["locker"] = action.user_id and terms.user(request, action.user_id)
                context["since"] = terms.moment(action.start_time)
            if locks.may_lift(request, project_id, lock.locked_by):
                context["waive_url"] = pages.from_tab(request, id_, pages.WAIVE, "server", id=id_)
        # A table that can't be read says so, and leaves the others standing.
        context["tables"] = [
            (clients.attempt(read, request, subject), failure)
            for read, subject, failure in (
                (tab_tables.waivers, instance, _("Unable to read this project's waivers.")),
                (tab_tables.path, lock, _("Unable to read what this lock holds.")),
                (tab_tables.exemptions, instance, _("Unable to read this project's exemptions.")),
                (tab_tables.history, instance, _("Unable to read the history.")),
            )
            if subject
        ]
        return context
