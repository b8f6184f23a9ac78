"""The tables of an instance's Port Lock tab. Each function reads one, and may let an error out."""

from __future__ import annotations

import itertools
from importlib import metadata
from types import SimpleNamespace as Row

from django.http import HttpRequest
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from horizon import tables
from openstack_dashboard import policy
from openstack_dashboard.api.nova import Server

from nova_port_lock import api, sdk
from nova_port_lock.dashboard import clients, locks, pages, resources, terms
from nova_port_lock.dashboard.resources import NamedResource

_EVENTS_SHOWN = 10
# The rule to delete a tag, in Horizon's copy of Neutron's policy.
_HORIZON = int(metadata.version("horizon").partition(".")[0])
_UNTAG = "delete_{}:tags" if _HORIZON >= 27 else "delete_{}s_tags"
_WRAPS = {"cell_attributes_getter": pages.wrapping}
# Left out on a phone, where they would push the button off the screen.
_MINOR = {"classes": ("hidden-xs",), **_WRAPS}


class _Waive(tables.LinkAction):
    """A row that has this action has the dialog's URL under the action's name."""

    name, verbose_name, classes = "waive", _("Create Waiver"), ("ajax-modal",)

    def allowed(self, request: HttpRequest, row: Row) -> bool:
        return hasattr(row, self.name)

    def get_link_url(self, row: Row) -> str:
        return str(getattr(row, self.name))


class _EndWaiver(_Waive):
    name, verbose_name = "end", _("End Waiver")


class _ClearExemption(_Waive):
    name, verbose_name = "clear", _("Clear Exemption")


class _Exemptions(tables.DataTable):
    kind = tables.Column("kind", verbose_name=_("Type"))
    name = tables.Column("name", link=lambda row: row.url, verbose_name=_("Name"), **_WRAPS)

    class Meta:
        name, verbose_name, hidden_title = "tagged", _("Exemptions in This Project"), False
        row_actions = (_ClearExemption,)


class _Path(_Exemptions):
    state = tables.Column("state", verbose_name=_("State"))
    address = tables.Column("address", verbose_name=_("Address Lock"), **_MINOR)

    class Meta:
        name, verbose_name, hidden_title = "lock_path", _("Ports and Path"), False
        row_actions = (_Waive,)


class _Waivers(tables.DataTable):
    covers = tables.Column("covers", link=lambda row: row.url, verbose_name=_("Covers"), **_WRAPS)
    allow = tables.Column("allow", verbose_name=_("Allows"))
    user = tables.Column("user", verbose_name=_("For"), **_MINOR)
    grantor = tables.Column("grantor", verbose_name=_("Granted By"), **_MINOR)
    reason = tables.Column("reason", verbose_name=_("Reason"), **_WRAPS)
    until = tables.Column("until", verbose_name=_("Until"), **_MINOR)

    class Meta:
        name, verbose_name, hidden_title = "waivers", _("Live Waivers in This Project"), False
        row_actions = (_EndWaiver,)


class _History(tables.DataTable):
    when = tables.Column("when", verbose_name=_("Last At"))
    subject = tables.Column("subject", verbose_name=_("Resource"), **_WRAPS)
    change = tables.Column("change", verbose_name=_("Request"), **_WRAPS)
    outcome = tables.Column("outcome", verbose_name=_("Outcome"))
    user = tables.Column("user", verbose_name=_("By"), **_MINOR)
    count = tables.Column("count", verbose_name=_("Times"), **_MINOR)

    class Meta:
        name, verbose_name, hidden_title = "lock_history", _("Recent History"), False


def _row(request: HttpRequest, each: NamedResource) -> Row:
    kind = capfirst(terms.noun(each.type))
    return Row(id=each.id, kind=kind, name=each.name, url=pages.of(request, each))


def path(request: HttpRequest, lock: sdk.PortLock) -> tables.DataTable:
    entries = lock.path(clients.network(request), whole=True)
    states = {each.id: each.state for each in entries if each.type != "security_group_rule"}
    found = resources.load(request, ((each.type, each.id) for each in entries if each.id in states))
    may_waive = locks.may_lift(request, lock.project_id, lock.locked_by)
    addresses, rows = locks.OfRows(request, list(found), with_ports=False), []
    for each in sorted(found.values(), key=lambda each: not each.fields.get(api.LOCKED)):
        state, owner = states[each.id], each.fields.get("device_owner") or ""
        # A router or a floating IP stands for such a port, which Neutron may hide from its owner.
        hidden = not each.fields and (each.type == "port" or state == "foreign")
        if hidden or owner == "network:floatingip":
            continue
        rows.append(row := _row(request, each))
        row.state, row.address = (
            terms.STATES.get(state, state),
            addresses.render(each.type, each.id),
        )
        # A waiver for one of Neutron's own ports names its network or router.
        waivable = each.type in api.TAGGABLE_TYPES and not owner.startswith("network:")
        if may_waive and waivable and state in ("held", "waived"):
            row.waive = pages.from_tab(request, lock.id, pages.WAIVE, each.type, id=each.id)
    return _Path(request, rows)


def exemptions(request: HttpRequest, server: Server) -> tables.DataTable:
    tagged = sdk.tagged_resources(clients.network(request), project_id=server.tenant_id)
    found = resources.load(request, ((kind, each.id) for kind in tagged for each in tagged[kind]))
    rows = [_row(request, each) for each in found.values()]
    for row, each in zip(rows, found.values()):
        rule = ("network", _UNTAG.format(each.type))
        if policy.check([rule], request, {"project_id": server.tenant_id}):
            row.clear = pages.from_tab(request, server.id, pages.CLEAR_TAG, each.type, each.id)
    return _Exemptions(request, rows)


def _subject(each: NamedResource) -> str:
    return str(terms.WIDE.get(each.type) or capfirst(f"{terms.noun(each.type)} {each.name}"))


def waivers(request: HttpRequest, server: Server) -> tables.DataTable:
    """The project's, but for those of other instances. For an admin also the cloud's."""
    network, rows = clients.network(request), []
    live = list(sdk.PortLockWaiver.list(network, project_id=server.tenant_id))
    if request.user.is_superuser:
        live += sdk.PortLockWaiver.list(network, resource_type="cloud")
    live = [
        each for each in live if each.resource_type != "server" or each.resource_id == server.id
    ]
    subjects = resources.load(request, ((w.resource_type, w.resource_id or "") for w in live))
    for each in live:
        subject = subjects[each.resource_id or ""]
        row = Row(id=each.id, covers=_subject(subject), url=pages.of(request, subject))
        row.allow = terms.allowed(each.resource_type, each.allow)
        row.user = terms.user(request, each.user_id) if each.user_id else _("Anyone")
        row.grantor = _("An admin") if each.granted_by == "admin" else _("The project")
        row.reason = terms.reason_of(each)
        row.until = terms.moment(each.expires_at) if each.expires_at else _("Someone ends it")
        if locks.may_lift(request, each.project_id, each.granted_by):
            row.end = pages.from_tab(request, server.id, pages.END_WAIVER, each.id)
        rows.append(row)
    return _Waivers(request, rows)


def history(request: HttpRequest, server: Server) -> tables.DataTable:
    found = sdk.PortLockEvent.list(clients.network(request), server=server.id, limit=_EVENTS_SHOWN)
    events, rows = list(itertools.islice(found, _EVENTS_SHOWN)), []
    subjects = resources.load(request, ((e.resource_type, e.resource_id or "") for e in events))
    for each in events:
        row = Row(id=each.id, when=terms.moment(each.last_at), count=each.count)
        row.subject = _subject(subjects[each.resource_id or ""])
        asked = terms.allowed("", each.attributes or [api.ALLOW_DELETE])
        row.change = _("Deleting its lock") if each.outcome == "break_glass" else asked
        row.outcome = terms.OUTCOMES.get(each.outcome, each.outcome)
        row.user = each.user_id and terms.user(request, each.user_id)
        rows.append(row)
    return _History(request, rows)
