"""The dialogs that lock and unlock the address of a floating IP, a port or a router."""

from __future__ import annotations

from collections.abc import Iterator

from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from horizon import forms, messages
from openstack import exceptions as sdk_errors

from nova_port_lock import api, sdk
from nova_port_lock.dashboard import clients, locks, resources, terms
from nova_port_lock.dashboard.dialogs.base import Dialog
from nova_port_lock.text import printable

_EFFECTS = {
    "floatingip": _("It can't be released, but it can still be associated and moved."),
    "port": _("The port can't be deleted or lose an address, and it outlives its instance."),
    "router": _("The router can't be deleted, and its gateway can't be cleared or readdressed."),
}


def may_delete(request: HttpRequest, lock: sdk.AddressLock) -> bool:
    return bool(lock.locked_by != "admin" or request.user.is_superuser)


class LockForm(forms.Form):
    reason = forms.CharField(label=_("Reason"), max_length=api.MAX_REASON, required=False)


class _AddressDialog(Dialog):
    def named(self) -> dict[str, str]:
        resource_type, resource_id = self.kwargs["resource_type"], self.argument("resource_id")
        found = resources.load(self.request, [(resource_type, resource_id)])[resource_id]
        if resource_type not in _EFFECTS or not found.fields:
            raise sdk_errors.NotFoundException(details=str(_("There is no such address.")))
        return {"kind": terms.noun(resource_type), "name": found.name}


class LockView(_AddressDialog):
    form_class = LockForm
    page_title = submit_label = _("Lock Address")

    def explain(self) -> Iterator[str]:
        yield _("This locks the address of %(kind)s %(name)s.") % self.named()
        yield _EFFECTS[self.kwargs["resource_type"]]
        if self.request.user.is_superuser:
            yield _("Only an admin will be able to unlock it.")

    def act(self, data: dict[str, str]) -> None:
        resource = {name: self.argument(name) for name in ("resource_type", "resource_id")}
        lock = sdk.AddressLock.new(reason=data["reason"] or None, **resource)
        lock.create(clients.network(self.request))
        messages.success(self.request, _("Locked the address."))


class UnlockView(_AddressDialog):
    page_title = submit_label = _("Unlock Address")

    def explain(self) -> Iterator[str]:
        yield _("This unlocks the address of %(kind)s %(name)s.") % self.named()
        for lock in locks.of_addresses(self.request, [self.argument("resource_id")]):
            if lock.reason:
                yield _("It was locked for this reason: %s") % printable(lock.reason)
        yield _("Once an address is released, you may never get it back.")

    def act(self, data: dict[str, str]) -> None:
        found = locks.of_addresses(self.request, [self.argument("resource_id")])
        deletable = [lock for lock in found if may_delete(self.request, lock)]
        for lock in deletable:
            lock.delete(clients.network(self.request))
        if len(deletable) == len(found):
            messages.success(self.request, _("Unlocked the address."))
        else:
            messages.warning(self.request, _("An admin's lock still keeps the address."))
