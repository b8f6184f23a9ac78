"""Address locks in the tables of floating IPs, ports and routers, and their two dialogs."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from typing import Any

from django.template import loader
from django.utils.translation import gettext_lazy as _
from horizon import forms, messages, tables
from openstack import exceptions as sdk_errors
from openstack_dashboard import policy

from nova_port_lock import api, sdk
from nova_port_lock.dashboard import clients, dialogs, locks, pages, resources, terms
from nova_port_lock.dashboard.hooks import rows
from nova_port_lock.patching import Call, Wrapper
from nova_port_lock.text import printable

LOG = logging.getLogger(__name__)

_EFFECTS = {
    "floatingip": _("It can't be released, but it can still be associated and moved."),
    "port": _("The port can't be deleted or lose an address, and it outlives its instance."),
    "router": _("The router can't be deleted, and its gateway can't be cleared or readdressed."),
}


def of(request: Any, resource_ids: Iterable[str]) -> list[sdk.AddressLock]:
    """Admins' locks come first."""
    if not locks.may_have_extension(request, api.ADDRESS_LOCK_ALIAS):
        return []
    found = [
        lock
        for ids in sdk.in_batches(resource_ids)
        for lock in sdk.AddressLock.list(clients.network(request), resource_id=ids)
    ]
    return sorted(found, key=lambda lock: lock.locked_by != "admin")


def or_unknown(request: Any, resource_ids: Iterable[str]) -> list[sdk.AddressLock] | None:
    try:
        return of(request, resource_ids)
    except clients.ERRORS as error:
        LOG.warning("Unable to read address locks: %s", error)
        return None


def of_row(table: Any, datum: Any) -> list[sdk.AddressLock] | None:
    """Read once for the whole table. None if Neutron can't tell."""
    if not hasattr(table, "address_locks"):
        # A table has no data if it only renders one row, or the actions of a details page.
        table.address_locks = or_unknown(table.request, [row.id for row in table.data or [datum]])
    if table.address_locks is None:
        return None
    return [lock for lock in table.address_locks if lock.resource_id == datum.id]


def render(found: list[sdk.AddressLock] | None) -> str:
    shown = [(lock.locked_by == "admin", printable(lock.reason or "")) for lock in found or ()]
    context = {"unknown": found is None, "locks": shown}
    return str(loader.render_to_string("port_lock/_address_locks.html", context))


class AddressLockColumn(tables.Column):
    def __init__(self, table: Any) -> None:
        super().__init__("address_lock", verbose_name=_("Address Lock"), classes=["normal_column"])
        self.name = "address_lock"
        self.table = table

    def get_raw_data(self, datum: Any) -> str | None:
        found = of_row(self.table, datum)
        return None if found == [] else render(found)


def add_column(call: Call) -> None:
    call.proceed()
    if locks.may_have_extension(call["request"], api.ADDRESS_LOCK_ALIAS):
        rows.add_column(call["self"], AddressLockColumn(call["self"]))


def _may_delete(request: Any, lock: sdk.AddressLock) -> bool:
    return bool(lock.locked_by != "admin" or request.user.is_superuser)


class _LockLink(tables.LinkAction):
    name = "lock_address"
    verbose_name = _("Lock Address")
    classes = ("ajax-modal",)
    page = pages.LOCK_ADDRESS
    resource_type: str

    def fits(self, request: Any, datum: Any, found: list[sdk.AddressLock]) -> bool:
        own = "admin" if request.user.is_superuser else "owner"
        has_address = self.resource_type != "router" or datum.external_gateway_info
        return bool(has_address) and all(lock.locked_by != own for lock in found)

    def allowed(self, request: Any, datum: Any) -> bool:
        if not locks.has_extension(request, api.ADDRESS_LOCK_ALIAS):
            return False
        # Horizon has no copy of our policy, whose default is that of this rule.
        rule = ("network", f"update_{self.resource_type}")
        found = of_row(self.table, datum)
        return (
            found is not None
            and self.fits(request, datum, found)
            and bool(policy.check([rule], request, {"project_id": datum.get("tenant_id")}))
        )

    def get_link_url(self, datum: Any) -> str:
        return pages.url(self.table.request, self.page, self.resource_type, datum.id)


class _UnlockLink(_LockLink):
    name = "unlock_address"
    verbose_name = _("Unlock Address")
    page = pages.UNLOCK_ADDRESS

    def fits(self, request: Any, datum: Any, found: list[sdk.AddressLock]) -> bool:
        return any(_may_delete(request, lock) for lock in found)


def add_actions(resource_type: str) -> Wrapper:
    own = {"resource_type": resource_type}
    return rows.with_actions(
        *(type(each.__name__, (each,), own) for each in (_LockLink, _UnlockLink))
    )


class LockForm(forms.SelfHandlingForm):
    reason = forms.CharField(label=_("Reason"), max_length=api.MAX_REASON, required=False)

    def handle(self, request: Any, data: Any) -> None:
        sdk.AddressLock(reason=data["reason"] or None, **self.initial).create(
            clients.network(request)
        )
        messages.success(request, _("Locked the address."))


class UnlockForm(forms.SelfHandlingForm):
    def handle(self, request: Any, data: Any) -> None:
        found = of(request, [self.initial["resource_id"]])
        for lock in found:
            if _may_delete(request, lock):
                lock.delete(clients.network(request))
        if all(_may_delete(request, lock) for lock in found):
            messages.success(request, _("Unlocked the address."))
        else:
            messages.warning(request, _("An admin's lock still keeps the address."))


class _AddressDialog(dialogs.Dialog):
    def subject(self) -> dict[str, str]:
        resource_type, resource_id = self.kwargs["resource_type"], str(self.kwargs["resource_id"])
        found = resources.load(self.request, [(resource_type, resource_id)])[resource_id]
        if resource_type not in _EFFECTS or not found.fields:
            raise sdk_errors.NotFoundException(details=str(_("There is no such address.")))
        return {"kind": terms.noun(resource_type), "name": found.name}


class LockView(_AddressDialog):
    form_class = LockForm
    page_title = submit_label = _LockLink.verbose_name

    def explain(self) -> Iterator[str]:
        yield _("This locks the address of %(kind)s %(name)s.") % self.subject()
        yield _EFFECTS[self.kwargs["resource_type"]]
        if self.request.user.is_superuser:
            yield _("Only an admin will be able to unlock it.")


class UnlockView(_AddressDialog):
    form_class = UnlockForm
    page_title = submit_label = _UnlockLink.verbose_name

    def explain(self) -> Iterator[str]:
        yield _("This unlocks the address of %(kind)s %(name)s.") % self.subject()
        for lock in of(self.request, [str(self.kwargs["resource_id"])]):
            if lock.reason:
                yield _("It was locked for this reason: %s") % printable(lock.reason)
        yield _("Once an address is released, you may never get it back.")
