"""What the plugin's dialogs share: they explain, report a failure in place, and lead back."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterable
from typing import Any

from django import http
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from horizon import forms, messages

from nova_port_lock.dashboard import clients, pages, resources

LOG = logging.getLogger(__name__)


class Pointless(Exception):
    """Says why a dialog has nothing to offer."""


class Dialog(forms.ModalFormView):
    """`explain` and `act` may ask a service, and let its error out."""

    form_class = forms.Form
    form_id = "port_lock_dialog"
    template_name = "port_lock/dialog.html"
    # Whether it is harmless to submit it again, when nobody knows what came of the first time.
    repeatable = False

    def explain(self, form: forms.Form) -> Iterable[str]:
        """Fit the form to what it is about, and give the paragraphs above it. Runs before `act`."""
        raise NotImplementedError

    def act(self, data: dict[str, Any]) -> None:
        """Do what the user has confirmed, and say so."""
        raise NotImplementedError

    def resource(self, types: Collection[str]) -> resources.NamedResource:
        """The one that the URL names."""
        type_, id_ = self.kwargs["resource_type"], str(self.kwargs["resource_id"])
        if type_ in types and (found := resources.load(self.request, [(type_, id_)])[id_]).fields:
            return found
        raise Pointless(_("There is no such resource."))

    def get_form(self, form_class: None = None) -> forms.Form:
        # Horizon's would pass the request, which a plain form doesn't take.
        form = self.form_class(**self.get_form_kwargs())
        form.problem = clients.version_problem(self.request)
        try:
            form.paragraphs = [] if form.problem else list(self.explain(form))
        except Pointless as why:
            form.problem = str(why)
        except clients.ERRORS as error:
            LOG.warning("Unable to prepare %s: %s", type(self).__name__, error)
            form.problem = _("Unable to read what this is about. %s") % clients.cause(error)
        return form

    def _if_ours(self, url: str | None) -> str | None:
        hosts, secure = {self.request.get_host()}, self.request.is_secure()
        return url if url_has_allowed_host_and_scheme(url, hosts, secure) else None

    def get_success_url(self) -> str:
        came_from = self.request.GET.get("next") or self.request.headers.get("Referer")
        return self._if_ours(came_from) or pages.url(self.request, "instances:index")

    def get_context_data(self, **kwargs: object) -> dict[str, Any]:
        context: dict[str, Any] = super().get_context_data(**kwargs)
        query = self.request.GET.copy()
        query["next"] = context["cancel_url"] = self.get_success_url()
        context["submit_url"] = f"{self.request.path}?{query.urlencode()}"
        return context

    def form_invalid(self, form: forms.Form) -> http.HttpResponse:
        # Horizon's would make a second form, and so ask the services again.
        return self.render_to_response(self.get_context_data(form=form))

    def form_valid(self, form: forms.Form) -> http.HttpResponse:
        if form.problem:
            return self.form_invalid(form)
        try:
            self.act(form.cleaned_data)
        except clients.ERRORS as error:
            LOG.warning("%s failed: %s", type(self).__name__, error)
            rejected = clients.is_rejection(error)
            if rejected or self.repeatable:
                text = _("That didn't work. %s") if rejected else _("Not confirmed. %s Try again.")
                form.add_error(None, text % clients.cause(error))
                return self.form_invalid(form)
            text = _("Not confirmed. %s It may have been done, so look before you repeat it.")
            messages.warning(self.request, text % clients.cause(error))
            if page := self._if_ours(self.request.GET.get("listed_at")):
                return http.HttpResponseRedirect(page)
        return http.HttpResponseRedirect(self.get_success_url())
