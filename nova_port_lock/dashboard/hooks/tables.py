"""Add locks and their actions to Horizon's tables, and to its details pages."""

from __future__ import annotations

import functools

from django import urls
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from horizon import exceptions, tables
from openstack_dashboard import policy
from openstack_dashboard.api import neutron, nova
from openstack_dashboard.api.base import APIDictWrapper
from openstack_dashboard.dashboards.project.instances import tables as instance_tables
from openstack_dashboard.dashboards.project.instances import views as instance_views

from nova_port_lock import sdk
from nova_port_lock.dashboard import clients, locks, pages
from nova_port_lock.dashboard.dialogs import address_locks, instances
from nova_port_lock.patching import Call, Wrapper


def _locks_of(table: tables.DataTable, row: APIDictWrapper) -> locks.OfRows:
    # A table has no data if it only renders one row, or the actions of a details page.
    if not isinstance(found := getattr(table, "locks_of_rows", None), locks.OfRows):
        ids = [each.id for each in table.data or [row]]
        found = table.locks_of_rows = locks.OfRows(table.request, ids)
    return found


class _LockColumn(tables.Column):
    def __init__(self, table: tables.DataTable, resource_type: str) -> None:
        super().__init__(
            "port_lock",
            verbose_name=_("Lock") if resource_type == "port" else _("Address Lock"),
            classes=["normal_column"],
            cell_attributes_getter=pages.wrapping,
        )
        self.name, self.table, self._type = "port_lock", table, resource_type

    def get_raw_data(self, datum: APIDictWrapper) -> str | None:
        return _locks_of(self.table, datum).render(self._type, datum.id)


def add_column(resource_type: str, call: Call) -> None:
    call.proceed()
    if clients.may_have_locks(call["request"]):
        table = call["self"]
        table.columns["port_lock"] = _LockColumn(table, resource_type)
        if "actions" in table.columns:
            table.columns.move_to_end("actions")
        table._populate_data_cache()


def add_summary(resource_type: str, id_name: str, call: Call) -> object:
    """Say under a details page's title what locks its resource."""
    response, view = call.proceed(), call["self"]
    is_unlocked = resource_type == "server" and not getattr(
        call["context"]["instance"], "locked", True
    )
    if not is_unlocked and clients.may_have_locks(view.request):
        id_ = view.kwargs[id_name]
        summary = functools.partial(
            locks.OfRows(view.request, [id_]).render, resource_type, id_, True
        )
        response.context_data.update(stock_page=response.template_name[0], lock_summary=summary)
        response.template_name = "port_lock/details.tpl"
    return response


def list_every_port(call: Call) -> object:
    """From 25.3, the admin's Ports tab lists only those of the admin's own project."""
    tab = call["self"]
    if not clients.may_have_locks(tab.request):
        return call.proceed()
    try:
        return neutron.port_list(tab.request, network_id=tab.tab_group.kwargs["network_id"])
    except Exception:
        exceptions.handle(tab.request, _("Port list can not be retrieved."))
        return []


class LockAddress(tables.LinkAction):
    name = "lock_address"
    verbose_name = address_locks.LockView.page_title
    classes = ("ajax-modal",)
    page = pages.LOCK_ADDRESS
    resource_type: str

    def fits(self, request: HttpRequest, row: APIDictWrapper, found: list[sdk.AddressLock]) -> bool:
        own = "admin" if request.user.is_superuser else "owner"
        has_address = self.resource_type != "router" or row.external_gateway_info
        return bool(has_address) and all(lock.locked_by != own for lock in found)

    def allowed(self, request: HttpRequest, row: APIDictWrapper) -> bool:
        # Horizon has no copy of our policy, whose default is that of this rule.
        rule = ("network", f"update_{self.resource_type}")
        found = _locks_of(self.table, row).address_locks(row.id)
        return (
            found is not None
            and self.fits(request, row, found)
            and bool(policy.check([rule], request, {"project_id": row.get("tenant_id")}))
        )

    def get_link_url(self, row: APIDictWrapper) -> str:
        return pages.url(self.table.request, self.page, self.resource_type, row.id)


class UnlockAddress(LockAddress):
    name = "unlock_address"
    verbose_name = address_locks.UnlockView.page_title
    page = pages.UNLOCK_ADDRESS

    def fits(self, request: HttpRequest, row: APIDictWrapper, found: list[sdk.AddressLock]) -> bool:
        return any(address_locks.may_delete(request, lock) for lock in found)


class LockInstance(policy.PolicyTargetMixin, tables.LinkAction):
    name = "lock"
    verbose_name = instances.LockView.page_title
    classes = ("ajax-modal",)
    policy_rules = (("compute", "os_compute_api:os-lock-server:lock"),)
    page = pages.LOCK

    def allowed(self, request: HttpRequest, instance: nova.Server) -> bool:
        return getattr(instance, "locked", None) is False

    def get_link_url(self, instance: nova.Server) -> str:
        return pages.url(self.table.request, self.page, instance.id)


class UnlockInstance(LockInstance):
    name = "unlock"
    verbose_name = instances.UnlockView.page_title
    policy_rules = (("compute", "os_compute_api:os-lock-server:unlock"),)
    page = pages.UNLOCK

    def allowed(self, request: HttpRequest, instance: nova.Server) -> bool:
        locked = getattr(instance, "locked", False)
        return locked and not _locks_of(self.table, instance).needs_admin(instance.id)


class AdminDetach(instance_tables.DetachInterface):
    """Refusals name it as a way out, so the admin dashboard needs it too."""

    url = f"horizon:admin:{pages.DETACH}"


class AdminDetachView(instance_views.DetachInterfaceView):
    success_url = urls.reverse_lazy("horizon:admin:instances:index")

    def get_context_data(self, **kwargs: object) -> dict[str, object]:
        return {**super().get_context_data(**kwargs), "submit_url": self.request.path}


def add_actions(resource_type: str, *links: type[tables.LinkAction]) -> Wrapper:
    """For get_row_actions. A link takes the place of Horizon's action of the same name."""

    def wrapper(call: Call) -> object:
        table, datum, actions = call["self"], call["datum"], call.proceed()
        for link in (each() for each in links if clients.has_locks(table.request)):
            link.associate_with_table(table)
            link.datum, link.resource_type = datum, resource_type
            names = [action.name for action in actions]
            # Horizon keeps the first action as the row's button, and Delete at the end.
            place = names.index(link.name) if link.name in names else max(1, len(actions) - 1)
            actions = [action for action in actions if action.name != link.name]
            if table._filter_action(link, table.request, datum):
                link.bound_url = link.get_link_url(datum)
                actions.insert(place, link)
        return actions

    return wrapper
