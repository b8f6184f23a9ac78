"""Set or clear the tag lock-exempt on a resource, after a confirmation."""

from __future__ import annotations

from collections.abc import Iterator

from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from horizon import forms, messages
from openstack import exceptions as sdk_errors

from nova_port_lock import api
from nova_port_lock.dashboard import pages, tab_rows, terms
from nova_port_lock.dashboard.dialogs.base import Dialog


def _holding(request: HttpRequest, resource_type: str, resource_id: str) -> tab_rows.Holding:
    (found,) = tab_rows.of(request, [(resource_type, resource_id)])
    if not found.may_toggle(request):
        problem = _("There is no such resource, or you may not tag it.")
        raise sdk_errors.NotFoundException(details=str(problem))
    return found


class Confirmation(forms.SelfHandlingForm):
    def handle(self, request: HttpRequest, data: object) -> None:
        holding = _holding(request, self.initial["resource_type"], self.initial["resource_id"])
        exempt = self.initial["exempt"]
        # Someone else may have done it since the page was loaded.
        if holding.tagged != exempt:
            holding.set_exempt(request, exempt)
        exempted = _("%(kind)s %(name)s is now exempt.")
        cleared = _("%(kind)s %(name)s is no longer exempt.")
        words = {"kind": holding.kind, "name": holding.name}
        messages.success(request, (exempted if exempt else cleared) % words)


class ExemptView(Dialog):
    form_class = Confirmation
    page_title = _("Confirm Exemption")
    submit_label = _("Exempt")
    exempt = True
    action = _("This sets the tag %(tag)s on %(kind)s %(name)s.")
    effect = _(
        "Until it is cleared, anyone in the project can change this resource, and cut off every "
        "instance that uses it."
    )

    def get_success_url(self) -> str:
        return self.came_from() or pages.tab(self.request, str(self.kwargs["instance_id"]))

    def get_initial(self) -> dict[str, object]:
        return {**super().get_initial(), "exempt": self.exempt}

    def explain(self) -> Iterator[str]:
        kind, id_ = self.kwargs["resource_type"], str(self.kwargs["resource_id"])
        name = _holding(self.request, kind, id_).name
        yield self.action % {"tag": api.EXEMPT_TAG, "kind": terms.noun(kind), "name": name}
        yield self.effect


class ClearView(ExemptView):
    page_title = _("Confirm Clearing the Exemption")
    submit_label = _("Clear Exemption")
    exempt = False
    action = _("This clears the tag %(tag)s on %(kind)s %(name)s.")
    effect = _("Locks will hold it again, and any automation that changes it may be refused.")
