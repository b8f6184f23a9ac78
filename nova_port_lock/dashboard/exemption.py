"""Set or clear the tag lock-exempt on a held resource, after a confirmation."""

from __future__ import annotations

import functools
from typing import Any

from django import urls
from django.utils.translation import gettext_lazy as _
from horizon import exceptions, forms, messages

from nova_port_lock.dashboard import holdings, instance_tab, locks


def _cause(error: Exception) -> str:
    return str(getattr(error, "details", None) or error)


class Confirmation(forms.SelfHandlingForm):
    def handle(self, request: Any, data: Any) -> bool:
        holding, exempt = self.initial["holding"], self.initial["exempt"]
        words = {"kind": holding.kind, "name": holding.name}
        try:
            # Someone else may have done it since the page was loaded.
            if holding.exempt != exempt:
                holding.set_exempt(request, exempt)
        except locks.SERVICE_ERRORS as error:
            text = _("Unable to change the tags of %(name)s: %(cause)s")
            messages.error(request, text % {**words, "cause": _cause(error)})
        else:
            exempted = _("%(kind)s %(name)s is now exempt from locks.")
            cleared = _("%(kind)s %(name)s is no longer exempt from locks.")
            messages.success(request, (exempted if exempt else cleared) % words)
        return True


class ExemptView(forms.ModalFormView):
    url_name = instance_tab.Exempt.name
    form_class = Confirmation
    form_id = "port_lock_exemption"
    template_name = "port_lock/exemption.html"
    page_title = _("Confirm Exemption")
    submit_label = instance_tab.Exempt.verbose_name
    exempt = True

    def get_success_url(self) -> str:
        page = f"horizon:{locks.dashboard_of(self.request)}:instances:detail"
        url = urls.reverse(page, args=[self.kwargs["instance_id"]])
        return f"{url}?tab=instance_details__{instance_tab.PortLockTab.slug}"

    @functools.cached_property
    def _holding(self) -> holdings.Holding:
        try:
            path = holdings.path(self.request, str(self.kwargs["instance_id"]))
        except locks.SERVICE_ERRORS as error:
            problem = _("Unable to read the instance's port lock: %s") % _cause(error)
        else:
            for each in path:
                if each.id == str(self.kwargs["resource_id"]) and each.may_toggle(self.request):
                    return each
            problem = _("That resource isn't on this instance's path, or you may not tag it.")
        messages.error(self.request, problem)
        raise exceptions.Http302(self.get_success_url())

    def get_initial(self) -> dict[str, Any]:
        return {"holding": self._holding, "exempt": self.exempt}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        own = {"submit_url": self.request.path, "cancel_url": self.get_success_url()}
        return {**super().get_context_data(**kwargs), **self.get_initial(), **own}


class HoldView(ExemptView):
    url_name = instance_tab.Hold.name
    page_title = _("Confirm Clearing the Exemption")
    submit_label = instance_tab.Hold.verbose_name
    exempt = False
