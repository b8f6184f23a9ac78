"""Create a waiver, from a refusal or from the Port Lock tab, and end one."""

from __future__ import annotations

from collections.abc import Iterator

from django import http
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from horizon import forms, messages
from oslo_utils import uuidutils

from nova_port_lock import api, sdk
from nova_port_lock.dashboard import clients, resources, servers, terms
from nova_port_lock.dashboard.dialogs.base import Dialog
from nova_port_lock.text import printable

_ANYTHING = "*"
# What the form offers where no refusal has said what is needed.
_USUAL_CHANGES = {
    "port": ("security_groups", "allowed_address_pairs", "admin_state_up", "fixed_ips", "delete"),
    "network": ("admin_state_up", "mtu"),
    "subnet": ("dns_nameservers", "host_routes", "enable_dhcp", "gateway_ip"),
    "router": ("routes", "interfaces", "external_gateway_info", "admin_state_up"),
    "security_group": ("delete",),
    "floatingip": ("port_id", "delete"),
    "server": ("security_groups", "allowed_address_pairs", "admin_state_up"),
    "project": (),
}


def _names(request: HttpRequest, resource_type: str, ids: list[str]) -> str:
    if resource_type == "server":
        found = {id_: servers.get(request, id_) for id_ in ids}
        return ", ".join(server.name if server else id_ for id_, server in found.items())
    loaded = resources.load(request, ((resource_type, id_) for id_ in ids))
    return ", ".join(each.name for each in loaded.values())


class WaiveForm(forms.Form):
    required_css_class = "required"

    allow = forms.ChoiceField(label=_("Allow"))
    expires_in = forms.TypedChoiceField(
        label=_("For"),
        coerce=int,
        choices=(
            (api.DEFAULT_WAIVER_SECONDS, _("15 minutes")),
            (3600, _("1 hour")),
            (4 * 3600, _("4 hours")),
            (24 * 3600, _("1 day")),
        ),
    )
    reason = forms.CharField(label=_("Reason"), max_length=api.MAX_REASON)


class WaiveView(Dialog):
    """The query has an `id` for each resource, and from a refusal the names to `allow`."""

    form_class = WaiveForm
    page_title = submit_label = _("Create Waiver")

    def explain(self, form: forms.Form) -> Iterator[str]:
        resource_type, ids = self.kwargs["resource_type"], self.request.GET.getlist("id")
        # A project's id is whatever Keystone made it, and goes into no URL.
        valid = resource_type == "project" or all(map(uuidutils.is_uuid_like, ids))
        if resource_type not in _USUAL_CHANGES or not ids or not valid:
            raise http.Http404
        needed = self.request.GET.getlist("allow")
        offered = [needed] if needed else [[name] for name in _USUAL_CHANGES[resource_type]]
        form.fields["allow"].choices = [
            *((" ".join(names), terms.allowed(resource_type, names)) for names in offered),
            (_ANYTHING, terms.allowed(resource_type, None)),
        ]
        kind, names = terms.noun(resource_type), _names(self.request, resource_type, ids)
        yield _("This waiver covers %(kind)s %(name)s.") % {"kind": kind, "name": names}
        yield _(
            "It lets you, and no one else, make a change that a lock would refuse. The change may "
            "cut a locked instance off. The waiver ends by itself, and stays on record."
        )

    def act(self, data: dict[str, str]) -> None:
        allow = None if data["allow"] == _ANYTHING else data["allow"].split()
        fields = {**data, "allow": allow, "resource_type": self.kwargs["resource_type"]}
        wanted = [{**fields, "resource_id": id_} for id_ in self.request.GET.getlist("id")]
        created = sdk.PortLockWaiver.create_all(clients.network(self.request), wanted)
        if warnings := dict.fromkeys(printable(each.warning) for each in created if each.warning):
            messages.warning(self.request, _("Created the waiver. %s") % " ".join(warnings))
        else:
            messages.success(self.request, _("Created the waiver. Now try your change."))


class EndView(Dialog):
    page_title = submit_label = _("End Waiver")

    def explain(self, form: forms.Form) -> Iterator[str]:
        self.waiver = sdk.PortLockWaiver.existing(id=str(self.kwargs["waiver_id"]))
        reason = terms.reason_of(self.waiver.fetch(clients.network(self.request)))
        yield _("This ends the waiver that was created for this reason: %s") % reason
        yield _("Locks will refuse what it allowed, also to any automation that relies on it.")

    def act(self, data: dict[str, str]) -> None:
        self.waiver.delete(clients.network(self.request))
        messages.success(self.request, _("Ended the waiver."))
