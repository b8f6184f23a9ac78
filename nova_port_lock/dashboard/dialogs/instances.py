"""Lock an instance with a reason, and unlock it, in both dashboards."""

from __future__ import annotations

from collections.abc import Iterator

from django.utils.translation import gettext_lazy as _
from horizon import forms, messages
from openstack.compute.v2.server import Server

from nova_port_lock import api
from nova_port_lock.dashboard import clients, locks, servers
from nova_port_lock.dashboard.dialogs.base import Dialog, Pointless
from nova_port_lock.text import printable


class LockForm(forms.Form):
    reason = forms.CharField(
        label=_("Reason"),
        max_length=api.MAX_REASON,
        required=False,
        help_text=_("Whoever is refused a change will read it."),
    )


class _InstanceDialog(Dialog):
    repeatable = True

    def read_server(self) -> Server:
        if server := servers.get(self.request, str(self.kwargs["instance_id"])):
            return server
        raise Pointless(_("There is no such instance."))


class LockView(_InstanceDialog):
    form_class = LockForm
    page_title = submit_label = _("Lock Instance")

    def explain(self, form: forms.Form) -> Iterator[str]:
        self.server = self.read_server()
        form.initial["reason"] = self.server.locked_reason
        yield _("This locks instance %s and its ports.") % self.server.name
        if self.server.project_id != self.request.user.project_id:
            yield _("It belongs to another project, so only an admin will be able to unlock it.")

    def act(self, data: dict[str, str]) -> None:
        reason = data["reason"] or None
        clients.compute(self.request).lock_server(self.server.id, reason)
        # Nova accepts an owner's second lock, and ignores it.
        now = servers.get(self.request, self.server.id) if self.server.is_locked else None
        if reason and now and now.locked_reason != reason:
            text = _("It was locked already, so Nova didn't take your reason. Unlock it first.")
            messages.warning(self.request, text)
        else:
            messages.success(self.request, _("Locked the instance."))


class UnlockView(_InstanceDialog):
    page_title = submit_label = _("Unlock Instance")

    def explain(self, form: forms.Form) -> Iterator[str]:
        server = self.read_server()
        if server.is_locked and locks.OfRows(self.request, [server.id]).needs_admin(server.id):
            raise Pointless(_("An admin locked this instance, so only an admin can unlock it."))
        yield _("This unlocks instance %s, and frees its ports and its path.") % server.name
        if server.locked_reason:
            yield _("It was locked for this reason: %s") % printable(server.locked_reason)

    def act(self, data: dict[str, str]) -> None:
        clients.compute(self.request).unlock_server(str(self.kwargs["instance_id"]))
        messages.success(self.request, _("Unlocked the instance."))
