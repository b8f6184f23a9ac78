"""Add locks and their actions to Horizon's tables, and to a port's page."""

from __future__ import annotations

import functools
import logging
from collections.abc import Callable, Iterable
from typing import TypeVar

from django import urls
from django.http import HttpRequest
from django.template import loader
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
from nova_port_lock.text import printable

LOG = logging.getLogger(__name__)

_Found = TypeVar("_Found")


class _LocksOfRows:
    """What locks the rows of one table, read at most once. None where Neutron can't tell."""

    def __init__(self, request: HttpRequest, rows: Iterable[APIDictWrapper]) -> None:
        self._request, self._ids = request, [row.id for row in rows]

    @classmethod
    def of(cls, table: tables.DataTable, row: APIDictWrapper) -> _LocksOfRows:
        # A table has no data if it only renders one row, or the actions of a details page.
        if not isinstance(found := getattr(table, "locks_of_rows", None), cls):
            found = table.locks_of_rows = cls(table.request, table.data or [row])
        return found

    def _read(self, read: Callable[[HttpRequest, list[str]], _Found]) -> _Found | None:
        try:
            return read(self._request, self._ids)
        except clients.ERRORS as error:
            LOG.warning("Unable to read locks: %s", error)
            return None

    @functools.cached_property
    def _servers(self) -> dict[str, locks.LockedServer | None] | None:
        return self._read(locks.servers_of)

    @functools.cached_property
    def _addresses(self) -> list[sdk.AddressLock] | None:
        return self._read(locks.of_addresses)

    def address_locks(self, row: APIDictWrapper) -> list[sdk.AddressLock] | None:
        return self._addresses and [each for each in self._addresses if each.resource_id == row.id]

    def render(self, row: APIDictWrapper, is_port: bool) -> str | None:
        """None for a row that is known to have no lock of either kind."""
        servers, addresses = self._servers if is_port else {}, self.address_locks(row)
        if servers is not None and row.id not in servers and addresses == []:
            return None
        context = {
            "server_unknown": servers is None,
            "port_is_locked": row.id in (servers or ()),
            "server": (servers or {}).get(row.id),
            "addresses_unknown": addresses is None,
            "addresses": [
                (each.locked_by, printable(each.reason or "")) for each in addresses or ()
            ],
        }
        html: str = loader.render_to_string("port_lock/_locks.html", context)
        return html


class _LockColumn(tables.Column):
    def __init__(self, table: tables.DataTable, is_port: bool) -> None:
        super().__init__(
            "port_lock",
            verbose_name=_("Lock") if is_port else _("Address Lock"),
            classes=["normal_column"],
            cell_attributes_getter=pages.wrapping,
        )
        self.name, self.table, self._is_port = "port_lock", table, is_port

    def get_raw_data(self, datum: APIDictWrapper) -> str | None:
        return _LocksOfRows.of(self.table, datum).render(datum, self._is_port)


def add_column(resource_type: str, call: Call) -> None:
    call.proceed()
    if clients.may_have_locks(call["request"]):
        table = call["self"]
        table.columns["port_lock"] = _LockColumn(table, resource_type == "port")
        if "actions" in table.columns:
            table.columns.move_to_end("actions")
        table._populate_data_cache()


def add_to_overview(call: Call) -> object:
    overview, tab = call.proceed(), call["self"]
    if overview and clients.may_have_locks(tab.request):
        port = tab.tab_group.kwargs["port"]
        if shown := _LocksOfRows(tab.request, [port]).render(port, is_port=True):
            context = {"locks": shown, "overview": overview}
            return loader.render_to_string("port_lock/_port_overview.html", context)
    return overview


def find_in_any_project(call: Call) -> object:
    """For the admin's Delete Port, which silently drops a port that its table doesn't list."""
    try:
        return call.proceed()
    except exceptions.Http302:
        request = call["self"].request
        if clients.has_locks(request) and (found := neutron.port_list(request, id=call["lookup"])):
            return found[0]
        raise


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
        found = _LocksOfRows.of(self.table, row).address_locks(row)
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
    for_locked = False

    def allowed(self, request: HttpRequest, instance: nova.Server) -> bool:
        return getattr(instance, "locked", None) is self.for_locked

    def get_link_url(self, instance: nova.Server) -> str:
        return pages.url(self.table.request, self.page, instance.id)


class UnlockInstance(LockInstance):
    name = "unlock"
    verbose_name = instances.UnlockView.page_title
    policy_rules = (("compute", "os_compute_api:os-lock-server:unlock"),)
    page = pages.UNLOCK
    for_locked = True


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
            if not table._filter_action(link, table.request, datum):
                continue
            link.bound_url = link.get_link_url(datum)
            names = [action.name for action in actions]
            if link.name in names:
                actions[names.index(link.name)] = link
            else:
                # Horizon keeps the first action as the row's button, and Delete at the end.
                actions.insert(max(1, len(actions) - 1), link)
        return actions

    return wrapper
