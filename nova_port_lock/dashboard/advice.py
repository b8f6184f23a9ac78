"""Word refusals from their data: what was refused, why, and a link for each way out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from django.http import HttpRequest
from django.utils import html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from openstack.compute.v2.server import Server
from openstack_dashboard.dashboards.project.instances import tables

from nova_port_lock import sdk
from nova_port_lock.dashboard import clients, locks, pages, resources, servers, terms
from nova_port_lock.text import printable

# Marks our messages, which are the only errors that Horizon is to show as HTML.
OPENING = '<span class="port-lock-refusal" ng-non-bindable>'
_MAX_PARAGRAPHS = 3
_MAX_NAMES = 5
# Horizon offers Detach Interface in these states only.
_DETACHABLE = (*tables.ACTIVE_STATES, "SHUTOFF")

_WayOut = Mapping[str, Any]


def _fill(text: str, **parts: object) -> SafeString:
    """HTML from a translated text. A part is escaped unless it is HTML already."""
    escaped = {name: html.conditional_escape(part) for name, part in parts.items()}
    return mark_safe(html.escape(text) % escaped)


def _join(joint: str, parts: Iterable[str]) -> SafeString:
    return mark_safe(joint.join(html.conditional_escape(part) for part in parts))


def _dialog(url: str, text: str) -> SafeString:
    # Without a target, the router of an Angular page would leave the page for this link.
    link = '<a class="alert-link ajax-modal" target="_self" href="{}"><u>{}</u></a>'
    return html.format_html(link, url, text)


class _Mentioned:
    """What refusals mention by id, as far as it can be read."""

    def __init__(self, request: HttpRequest, refusals: Sequence[sdk.Refusal]) -> None:
        self._names: dict[str, str] = {}
        self.address_locks: dict[str, sdk.AddressLock] = {}
        # None for a server that Nova no longer has.
        self.servers: dict[str, Server | None] = {}
        clients.attempt(self._read_neutron, request, refusals)
        clients.attempt(self._read_nova, request, refusals)

    def name_of(self, id_: str) -> str:
        return self._names.get(id_) or str(_("%s (name unknown)") % id_)

    def is_gone(self, server_id: str) -> bool:
        return server_id in self.servers and self.servers[server_id] is None

    def _read_neutron(self, request: HttpRequest, refusals: Sequence[sdk.Refusal]) -> None:
        keys = {(each.resource_type or "", each.resource) for each in refusals if each.resource}
        ids = {each.address_lock for each in refusals} - {None}
        for lock in sdk.AddressLock.list(clients.network(request), id=ids):
            self.address_locks[lock.id] = lock
            keys.add((lock.resource_type, lock.resource_id))
        self._names.update({id_: each.name for id_, each in resources.load(request, keys).items()})

    def _read_nova(self, request: HttpRequest, refusals: Sequence[sdk.Refusal]) -> None:
        for id_ in {each.server for each in refusals if each.server}:
            server = self.servers[id_] = servers.get(request, id_)
            self._names[id_] = server.name if server else id_


class _Paragraph:
    """For refusals that differ only in the resource."""

    def __init__(
        self, request: HttpRequest, alike: Sequence[sdk.Refusal], mentioned: _Mentioned
    ) -> None:
        self._request, self._alike, self._mentioned = request, alike, mentioned
        self._first = alike[0]
        self._ids = list(dict.fromkeys(each.resource for each in alike))

    def render(self) -> SafeString:
        if self._first.resource_type is None:
            return printable(self._first.message)
        opening = _join(" ", [self._refused(), self._cause()])
        return _join("<br>", [opening, *self._ways_out()])

    def _thing(self, resource_type: str | None, resource_id: str | None) -> SafeString:
        noun = terms.noun(resource_type or "")
        if resource_id is None:
            return noun
        return html.format_html("{} <b>{}</b>", noun, self._mentioned.name_of(resource_id))

    def _refused(self) -> SafeString:
        first, hidden = self._first, len(self._ids) - _MAX_NAMES
        things = _join(", ", (self._thing(first.resource_type, i) for i in self._ids[:_MAX_NAMES]))
        if hidden > 0:
            things = _fill(_("%(some)s and %(count)s more"), some=things, count=hidden)
        if first.resource is None:
            return _fill(_("Unable to create the %(things)s."), things=things)
        if not first.attributes:
            return _fill(_("Unable to delete %(things)s."), things=things)
        text = _("Unable to change the %(attributes)s of %(things)s.")
        return _fill(text, attributes=terms.attributes(first.attributes), things=things)

    def _reason(self, holder: str) -> SafeString:
        if not self._first.reason:
            return holder
        reason = printable(self._first.reason)
        return _fill(_("%(holder)s (reason: %(reason)s)"), holder=holder, reason=reason)

    def _instance(self) -> SafeString:
        server = self._first.server or ""
        name = self._mentioned.name_of(server)
        if self._mentioned.is_gone(server):
            return name
        url = pages.tab(self._request, server)
        return html.format_html('<a class="alert-link" href="{}">{}</a>', url, name)

    def _locked_instances(self) -> SafeString:
        if self._first.server is None:
            return _("a locked instance of another project")
        one = self._reason(_fill(_("locked instance %(name)s"), name=self._instance()))
        others = (self._first.locks or 1) - 1
        if others >= locks.MANY - 1:
            return _fill(_("%(some)s and at least %(count)s more"), some=one, count=others)
        return _fill(_("%(some)s and %(count)s more"), some=one, count=others) if others else one

    def _cause(self) -> SafeString:
        first, count = self._first, len(self._ids)
        if first.holder is None:
            return printable(first.message)
        if first.holder == "address_lock":
            return self._address_cause()
        holder = self._locked_instances()
        if first.holder == "in_use":
            named = first.server and _fill(_("instance %(name)s"), name=self._instance())
            holder = named or _("an instance of another project")
            text = ngettext("It is in use by %(holder)s.", "They are in use by %(holder)s.", count)
        elif first.type == "PathLocked":
            text = ngettext(
                "It is on the path of %(holder)s.", "They are on the path of %(holder)s.", count
            )
        elif first.port is None:
            text = _("It would belong to %(holder)s.")
        else:
            text = ngettext("It belongs to %(holder)s.", "They belong to %(holder)s.", count)
            if first.resource_type != "port":
                text = _("That would affect a port of %(holder)s.")
        return _fill(text, holder=holder)

    def _address_cause(self) -> SafeString:
        lock = self._mentioned.address_locks.get(self._first.address_lock or "")
        holder = self._reason(_("an address lock"))
        if lock is None:
            return _fill(_("That would release an address that has %(lock)s."), lock=holder)
        if lock.resource_id == self._first.resource:
            return _fill(_("It has %(lock)s."), lock=holder)
        text = _("That would release the address of %(thing)s, which has %(lock)s.")
        return _fill(text, thing=self._thing(lock.resource_type, lock.resource_id), lock=holder)

    def _ways_out(self) -> Iterator[str]:
        known = {
            "unlock": self._unlock,
            "waiver": self._waiver,
            "detach": self._detach,
            "tag": self._ask_to_free,
            "delete_address_lock": self._unlock_address,
            "ask_admin": self._ask_admin,
            "ask_project": self._ask_project,
            "obstacle": lambda way: printable(way["text"]),
        }
        ways = {way["type"]: way for way in self._first.ways_out}
        if ways.keys() - known.keys():
            # A later Neutron half's way out still reaches the user.
            yield printable(self._first.message)
        yield from filter(None, (known[type_](ways[type_]) for type_ in ways if type_ in known))

    def _undetachable(self, server_id: str) -> str | None:
        server = self._mentioned.servers.get(server_id)
        if server is None or server.status in _DETACHABLE:
            return None
        text = _("Its ports can be detached only while it is active or shut off, and it is %s.")
        return str(text % terms.status(server.status))

    def _unlock(self, way: _WayOut) -> SafeString:
        server_id = way["server"]
        if self._mentioned.is_gone(server_id):
            return _("That instance no longer exists. Ask an admin to run nova-port-lock-sync.")
        server, name = self._mentioned.servers.get(server_id), self._mentioned.name_of(server_id)
        text = _("Unlock instance %s first.")
        if server and not server.is_locked:
            text = _("Its last unlock didn't reach its ports, so unlock instance %s again.")
        link = _dialog(pages.url(self._request, pages.UNLOCK, server_id), text % name)
        if not way["detach"]:
            return link
        then = self._undetachable(server_id) or _("Then use its Detach Interface action.")
        return _join(" ", [link, then])

    def _waiver(self, way: _WayOut) -> SafeString | None:
        if {"delete", "device_owner"} <= set(way["allow"]):
            # Policy lets this user delete the port only once it is disowned, which no form does.
            return self._ask_to_free(way)
        type_, server = way["resource_type"], self._first.server
        ways = [w for each in self._alike for w in each.ways_out if w["type"] == "waiver"]
        ids = list(dict.fromkeys(w["resource_id"] for w in ways if w["resource_type"] == type_))
        tab = pages.tab(self._request, server) if server else ""
        url = pages.url(
            self._request, pages.WAIVE, type_, id=ids, allow=way["allow"], listed_at=tab
        )
        if self._first.ways_out[0]["type"] != "waiver":
            return _dialog(url, _("Or allow just this change with a waiver."))
        return _dialog(url, _("Allow just this change with a waiver."))

    def _detach(self, way: _WayOut) -> SafeString:
        if way["server"] is None:
            return _("Ask that project to detach it.")
        instead = _("Use the instance's Detach Interface action instead.")
        return self._undetachable(way["server"]) or instead

    def _ask_to_free(self, way: _WayOut) -> SafeString | None:
        """The last resort for a port in use, where Horizon can't take Neutron's way out."""
        stuck = self._first.server and self._undetachable(self._first.server)
        return _("Or ask an admin to free the port.") if stuck else None

    def _unlock_address(self, way: _WayOut) -> SafeString:
        text = _("Unlock the address first.")
        if (lock := self._mentioned.address_locks.get(way["address_lock"])) is None:
            return text
        url = pages.url(self._request, pages.UNLOCK_ADDRESS, lock.resource_type, lock.resource_id)
        return _dialog(url, text)

    def _ask_admin(self, way: _WayOut) -> SafeString:
        if self._first.locked_by == "admin":
            return _("An admin locked it, so ask an admin to unlock it.")
        return _("Several locks hold it, so ask an admin for a waiver.")

    def _ask_project(self, way: _WayOut) -> SafeString:
        if self._first.holder == "address_lock":
            return _("Ask the address's project to unlock it.")
        return _("Ask that project to unlock the instance.")


def _likeness(refusal: sdk.Refusal) -> object:
    """Equal for refusals that one paragraph can speak for."""
    ways = tuple((w["type"], w.get("resource_type"), w.get("text")) for w in refusal.ways_out)
    holder = (refusal.type, refusal.server, refusal.address_lock, refusal.locks)
    # Each port is detached on its own, and Neutron's own words are about one resource.
    own = {"in_use": refusal.port, None: (refusal.resource, refusal.message)}.get(refusal.holder)
    return holder, refusal.resource_type, tuple(refusal.attributes), ways, own


def message(request: HttpRequest, refusals: Iterable[sdk.Refusal]) -> SafeString:
    """One message, in HTML, for all that one click was refused."""
    groups: dict[object, list[sdk.Refusal]] = {}
    for refusal in refusals:
        groups.setdefault(_likeness(refusal), []).append(refusal)
    shown, rest = list(groups.values())[:_MAX_PARAGRAPHS], list(groups.values())[_MAX_PARAGRAPHS:]
    mentioned = _Mentioned(request, [refusal for alike in shown for refusal in alike])
    paragraphs = [_Paragraph(request, alike, mentioned).render() for alike in shown]
    if count := sum(map(len, rest)):
        text = ngettext("%d more change was refused.", "%d more changes were refused.", count)
        paragraphs.append(text % count)
    # Horizon folds whatever follows an ellipsis away, under "Details".
    body = _join("<br><br>", paragraphs).replace("\N{HORIZONTAL ELLIPSIS}", "&hellip;")
    return mark_safe(f"{OPENING}{body}</span>")
