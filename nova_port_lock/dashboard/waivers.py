"""A project's live waivers, and their table on the Port Lock tab."""

from __future__ import annotations

from django.http import HttpRequest
from django.template import defaultfilters
from django.utils import dateparse, timezone
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from horizon import tables

from nova_port_lock import api, sdk
from nova_port_lock.dashboard import clients, locks, pages, resources, terms
from nova_port_lock.text import printable


def live(request: HttpRequest, project_id: str) -> list[sdk.PortLockWaiver]:
    """The project's, and for an admin those of the whole cloud."""
    network = clients.network(request)
    found = list(sdk.PortLockWaiver.list(network, project_id=project_id))
    if request.user.is_superuser:
        found += sdk.PortLockWaiver.list(network, resource_type="cloud")
    return found


def can_pass(waiver: sdk.PortLockWaiver, lock: sdk.PortLock) -> bool:
    names_nobody = waiver.user_id is None and waiver.resource_type in ("project", "cloud")
    return bool(lock.locked_by != "admin" or (waiver.granted_by == "admin" and not names_nobody))


def waived_ids(
    request: HttpRequest, found: list[sdk.PortLockWaiver], lock: sdk.PortLock, name: str
) -> set[str]:
    """What those waivers name that let this user change `name` in spite of the lock."""
    return {
        waiver.resource_id
        for waiver in found
        if can_pass(waiver, lock)
        and waiver.user_id in (None, request.user.id)
        and (waiver.allow is None or name in waiver.allow)
    }


class EndLink(tables.LinkAction):
    name = "port_lock_end_waiver"
    verbose_name = _("End Waiver")
    classes = ("ajax-modal",)

    def allowed(self, request: HttpRequest, waiver: sdk.PortLockWaiver) -> bool:
        return locks.may_lift(request, waiver.project_id, waiver.granted_by)

    def get_link_url(self, waiver: sdk.PortLockWaiver) -> str:
        request = self.table.request
        back = pages.tab(request, self.table.kwargs["server_id"])
        return pages.url(request, pages.END_WAIVER, waiver.id, next=back)


class _SubjectColumn(tables.Column):
    def get_raw_data(self, waiver: sdk.PortLockWaiver) -> str:
        wide = {"server": _("This instance"), "project": _("This project")}
        subject = self.table.kwargs["subjects"].get(waiver.resource_id)
        named = f"{terms.noun(waiver.resource_type)} {subject.name if subject else ''}".strip()
        return str(wide.get(waiver.resource_type) or capfirst(named))

    def get_link_url(self, waiver: sdk.PortLockWaiver) -> str | None:
        return pages.of(self.table.request, self.table.kwargs["subjects"].get(waiver.resource_id))


class _UserColumn(tables.Column):
    def get_raw_data(self, waiver: sdk.PortLockWaiver) -> str:
        # A member may not ask Keystone for another user's name.
        known = {None: _("Anyone"), self.table.request.user.id: _("You")}
        return str(known.get(waiver.user_id) or _("User %s") % printable(waiver.user_id))


def reason_of(waiver: sdk.PortLockWaiver) -> str:
    return str(_("(hidden)")) if waiver.reason is None else printable(waiver.reason)


def _until(waiver: sdk.PortLockWaiver) -> str:
    if waiver.expires_at is None:
        return str(_("Someone ends it"))
    end = timezone.localtime(dateparse.parse_datetime(waiver.expires_at))
    return str(defaultfilters.date(end, "Y-m-d H:i T"))


_WRAPS = {"cell_attributes_getter": pages.wrapping}
# Left out on a phone, where they would push the button off the screen.
_MINOR = ("hidden-xs",)


class WaiversTable(tables.DataTable):
    subject = _SubjectColumn("subject", link=True, verbose_name=_("Covers"), **_WRAPS)
    allow = tables.Column(
        lambda waiver: terms.allowed(waiver.resource_type, waiver.allow), verbose_name=_("Allows")
    )
    user = _UserColumn("user", verbose_name=_("For"), classes=_MINOR, **_WRAPS)
    granted_by = tables.Column(
        "granted_by",
        verbose_name=_("Granted By"),
        classes=_MINOR,
        display_choices=(("owner", _("The project")), ("admin", _("An admin"))),
    )
    reason = tables.Column(reason_of, verbose_name=_("Reason"), **_WRAPS)
    until = tables.Column(_until, verbose_name=_("Until"), classes=_MINOR)

    class Meta:
        name = "waivers"
        verbose_name = _("Live Waivers in This Project")
        hidden_title = False
        row_actions = (EndLink,)


def table(
    request: HttpRequest, found: list[sdk.PortLockWaiver], server_id: str
) -> WaiversTable | None:
    """Without those for other instances. None if that leaves none."""
    shown = [w for w in found if w.resource_type != "server" or w.resource_id == server_id]
    keys = [
        (w.resource_type, w.resource_id) for w in shown if w.resource_type in api.TAGGABLE_TYPES
    ]
    subjects = resources.load(request, keys)
    return WaiversTable(request, shown, server_id=server_id, subjects=subjects) if shown else None
