"""What the plugin's dialogs share: they explain, report a failure in place, and lead back."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import Any

from django import http
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from horizon import forms

from nova_port_lock.dashboard import clients, pages

LOG = logging.getLogger(__name__)


class Dialog(forms.ModalFormView):
    """`explain` and `act` may ask a service, and let its error out."""

    form_class = forms.Form
    form_id = "port_lock_dialog"
    template_name = "port_lock/dialog.html"

    def explain(self) -> Iterable[str]:
        """The paragraphs above the form."""
        raise NotImplementedError

    def act(self, data: dict[str, str]) -> None:
        """Do what the user has confirmed, and say so."""
        raise NotImplementedError

    def failure(self, error: Exception) -> str:
        return str(_("That didn't work: %s") % clients.cause(error))

    def get_form(self, form_class: None = None) -> forms.Form:
        # Horizon's would pass the request, which a plain form doesn't take.
        return self.form_class(**self.get_form_kwargs())

    def argument(self, name: str) -> str:
        """A part of the URL."""
        return str(self.kwargs[name])

    def came_from(self) -> str | None:
        request = self.request
        url = request.GET.get("next") or request.headers.get("Referer", "")
        ours = url_has_allowed_host_and_scheme(url, {request.get_host()}, request.is_secure())
        return url if ours else None

    def get_success_url(self) -> str:
        return self.came_from() or pages.url(self.request, "instances:index")

    def get_context_data(self, **kwargs: object) -> dict[str, Any]:
        context: dict[str, Any] = super().get_context_data(**kwargs)
        query = self.request.GET.copy()
        query["next"] = context["cancel_url"] = self.get_success_url()
        context["submit_url"] = f"{self.request.path}?{query.urlencode()}"
        context["problem"] = clients.version_problem(self.request)
        try:
            context["paragraphs"] = [] if context["problem"] else list(self.explain())
        except clients.ERRORS as error:
            LOG.warning("Unable to prepare %s: %s", type(self).__name__, error)
            context["problem"] = _("Unable to read what this is about: %s") % clients.cause(error)
        return context

    def form_valid(self, form: forms.Form) -> http.HttpResponse:
        try:
            self.act(form.cleaned_data)
        except clients.ERRORS as error:
            LOG.warning("%s failed: %s", type(self).__name__, error)
            form.add_error(None, self.failure(error))
            return self.form_invalid(form)
        return http.HttpResponseRedirect(self.get_success_url())
