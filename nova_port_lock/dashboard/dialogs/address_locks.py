"""The dialogs that lock and unlock the address of a floating IP, a port or a router."""

from __future__ import annotations

from collections.abc import Iterator

from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from horizon import forms, messages

from nova_port_lock import api, sdk
from nova_port_lock.dashboard import clients, locks, terms
from nova_port_lock.dashboard.dialogs.base import Dialog, Pointless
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


class LockView(Dialog):
    form_class = LockForm
    page_title = submit_label = _("Lock Address")

    def explain(self, form: forms.Form) -> Iterator[str]:
        found = self.resource(_EFFECTS)
        named = {"kind": terms.noun(found.type), "name": found.name}
        yield _("This locks the address of %(kind)s %(name)s.") % named
        yield _EFFECTS[found.type]
        if self.request.user.is_superuser:
            yield _("Only an admin will be able to unlock it.")

    def act(self, data: dict[str, str]) -> None:
        resource = {name: str(value) for name, value in self.kwargs.items()}
        lock = sdk.AddressLock.new(reason=data["reason"] or None, **resource)
        lock.create(clients.network(self.request))
        messages.success(self.request, _("Locked the address."))


class UnlockForm(forms.Form):
    locks = forms.MultipleChoiceField(
        label=_("Remove"), widget=forms.ThemableCheckboxSelectMultiple
    )


def _label(lock: sdk.AddressLock) -> str:
    whose = _("An admin's lock") if lock.locked_by == "admin" else _("The project's lock")
    return f"{whose}: {printable(lock.reason)}" if lock.reason else str(whose)


class UnlockView(Dialog):
    form_class = UnlockForm
    page_title = submit_label = _("Unlock Address")

    def explain(self, form: forms.Form) -> Iterator[str]:
        found = self.resource(_EFFECTS)
        self.locks = locks.of_addresses(self.request, [found.id])
        choices = [(each.id, _label(each)) for each in self.locks if may_delete(self.request, each)]
        if not choices:
            raise Pointless(_("It has no address lock that you may remove."))
        form.fields["locks"].choices, form.initial["locks"] = choices, [choices[0][0]]
        named = {"kind": terms.noun(found.type), "name": found.name}
        yield _("This unlocks the address of %(kind)s %(name)s.") % named
        yield _("Once an address is released, you may never get it back.")

    def act(self, data: dict[str, list[str]]) -> None:
        for id_ in data["locks"]:
            sdk.AddressLock.existing(id=id_).delete(clients.network(self.request))
        if left := [_label(lock) for lock in self.locks if lock.id not in data["locks"]]:
            messages.warning(self.request, _("Another lock still keeps the address. %s") % left[0])
        else:
            messages.success(self.request, _("Unlocked the address."))
