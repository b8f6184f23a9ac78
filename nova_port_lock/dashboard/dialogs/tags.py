"""Set or clear the tag lock-exempt on a resource, after a confirmation."""

from __future__ import annotations

from collections.abc import Iterator

from django.utils.translation import gettext_lazy as _
from horizon import messages
from openstack import exceptions as sdk_errors

from nova_port_lock import api
from nova_port_lock.dashboard import pages, tab_rows, terms
from nova_port_lock.dashboard.dialogs.base import Dialog


class ExemptView(Dialog):
    page_title = _("Confirm Exemption")
    submit_label = _("Exempt")
    exempt = True
    done = _("%(kind)s %(name)s is now exempt.")
    action = _("This sets the tag %(tag)s on %(kind)s %(name)s.")
    effect = _(
        "Until it is cleared, anyone in the project can change this resource, and cut off every "
        "instance that uses it."
    )

    def get_success_url(self) -> str:
        return self.came_from() or pages.tab(self.request, self.argument("instance_id"))

    def _row(self) -> tab_rows.Row:
        key = self.argument("resource_type"), self.argument("resource_id")
        (found,) = tab_rows.of(self.request, [key])
        if not found.may_toggle(self.request):
            problem = _("There is no such resource, or you may not tag it.")
            raise sdk_errors.NotFoundException(details=str(problem))
        return found

    def explain(self) -> Iterator[str]:
        row = self._row()
        yield self.action % {"tag": api.EXEMPT_TAG, "kind": terms.noun(row.type), "name": row.name}
        yield self.effect

    def act(self, data: dict[str, str]) -> None:
        row = self._row()
        # Someone else may have done it since the page was loaded.
        if row.tagged != self.exempt:
            row.set_exempt(self.request, self.exempt)
        messages.success(self.request, self.done % {"kind": row.kind, "name": row.name})


class ClearView(ExemptView):
    page_title = _("Confirm Clearing the Exemption")
    submit_label = _("Clear Exemption")
    exempt = False
    done = _("%(kind)s %(name)s is no longer exempt.")
    action = _("This clears the tag %(tag)s on %(kind)s %(name)s.")
    effect = _("Locks will hold it again, and any automation that changes it may be refused.")
