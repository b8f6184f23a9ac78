"""Clear the tag lock-exempt from a resource, after a confirmation."""

from __future__ import annotations

from collections.abc import Iterator

from django.utils.translation import gettext_lazy as _
from horizon import forms, messages

from nova_port_lock import api, sdk
from nova_port_lock.dashboard import clients, terms
from nova_port_lock.dashboard.dialogs.base import Dialog


class ClearView(Dialog):
    page_title = submit_label = _("Clear Exemption")

    def explain(self, form: forms.Form) -> Iterator[str]:
        self.found = self.resource(api.TAGGABLE_TYPES)
        named = {
            "tag": api.EXEMPT_TAG,
            "kind": terms.noun(self.found.type),
            "name": self.found.name,
        }
        yield _("This clears the tag %(tag)s on %(kind)s %(name)s.") % named
        yield _("Locks will hold it again, and any automation that changes it may be refused.")

    def act(self, data: dict[str, str]) -> None:
        # Someone else may have done it since the page was loaded.
        if api.EXEMPT_TAG in self.found.fields["tags"]:
            resource = sdk.PathResource.of_type(self.found.type).existing(id=self.found.id, tags=[])
            resource.remove_tag(clients.network(self.request), api.EXEMPT_TAG)
        messages.success(self.request, _("Cleared the exemption."))
