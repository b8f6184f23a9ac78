"""Lock an instance with a reason, and unlock it, in both dashboards."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext_lazy as _
from horizon import forms, messages
from openstack import exceptions as sdk_errors
from openstack.compute.v2.server import Server

from nova_port_lock import api
from nova_port_lock.dashboard import clients, servers
from nova_port_lock.dashboard.dialogs.base import Dialog
from nova_port_lock.text import printable


class LockForm(forms.Form):
    reason = forms.CharField(
        label=_("Reason"),
        max_length=api.MAX_REASON,
        required=False,
        help_text=_("Whoever is refused a change will read it."),
    )


class _InstanceDialog(Dialog):
    @functools.cached_property
    def server(self) -> Server:
        found = servers.get(self.request, self.argument("instance_id"))
        if found is None:
            raise sdk_errors.NotFoundException(details=str(_("There is no such instance.")))
        return found

    def failure(self, error: Exception) -> str:
        if getattr(error, "status_code", None) == 503:
            return str(
                _("Neutron didn't confirm it, so the ports may not have followed. Try again.")
            )
        return super().failure(error)


class LockView(_InstanceDialog):
    form_class = LockForm
    page_title = submit_label = _("Lock Instance")

    def explain(self) -> Iterator[str]:
        yield _("This locks instance %s and its ports.") % self.server.name
        if self.server.project_id != self.request.user.project_id:
            yield _("It belongs to another project, so only an admin will be able to unlock it.")

    def act(self, data: dict[str, str]) -> None:
        nova = clients.compute(self.request)
        nova.lock_server(self.argument("instance_id"), data["reason"] or None)
        messages.success(self.request, _("Locked the instance."))

    def get_context_data(self, **kwargs: object) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        if not context["problem"]:
            # Locking it again shouldn't lose the reason.
            context["form"].initial["reason"] = self.server.locked_reason
        return context


class UnlockView(_InstanceDialog):
    page_title = submit_label = _("Unlock Instance")

    def explain(self) -> Iterator[str]:
        yield _("This unlocks instance %s, and frees its ports and its path.") % self.server.name
        if self.server.locked_reason:
            yield _("It was locked for this reason: %s") % printable(self.server.locked_reason)

    def act(self, data: dict[str, str]) -> None:
        clients.compute(self.request).unlock_server(self.argument("instance_id"))
        messages.success(self.request, _("Unlocked the instance."))
