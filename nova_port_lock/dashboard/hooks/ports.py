"""The lock in port lists and on a port's page."""

from __future__ import annotations

import functools
import logging
from collections.abc import Collection
from typing import Any

from django.template import loader
from django.utils.safestring import mark_safe
from django.utils.translation import gettext_lazy as _
from horizon import exceptions, tables
from openstack_dashboard.api import neutron

from nova_port_lock import sdk
from nova_port_lock.dashboard import address_locks, clients, locks
from nova_port_lock.dashboard.hooks import rows
from nova_port_lock.patching import Call

LOG = logging.getLogger(__name__)


def _holders(request: Any, ports: Collection[Any]) -> dict[str, locks.Holder | None] | None:
    """None if Neutron can't tell."""
    try:
        return locks.of_ports(request, ports)
    except clients.ERRORS as error:
        LOG.warning("Unable to read port locks: %s", error)
        return None


def _render(
    port_id: str,
    holders: dict[str, locks.Holder | None] | None,
    addresses: list[sdk.AddressLock] | None,
) -> str | None:
    """None for a port that is known to have no lock of either kind."""
    parts = []
    if holders is None or port_id in holders:
        context = {"unknown": holders is None, "holder": holders and holders[port_id]}
        parts.append(loader.render_to_string("port_lock/_holder.html", context))
    if addresses != []:
        parts.append(address_locks.render(addresses))
    return mark_safe("".join(parts)) if parts else None


class LockColumn(tables.Column):
    def __init__(self, table: Any) -> None:
        super().__init__("port_lock", verbose_name=_("Lock"), classes=["normal_column"])
        self.name = "port_lock"
        self.table = table

    @functools.cached_property
    def _holders(self) -> dict[str, locks.Holder | None] | None:
        return _holders(self.table.request, self.table.data)

    def get_raw_data(self, datum: Any) -> Any:
        return _render(datum.id, self._holders, address_locks.of_row(self.table, datum))


def add_column(call: Call) -> None:
    call.proceed()
    if locks.may_have_extension(call["request"]):
        rows.add_column(call["self"], LockColumn(call["self"]))


def add_to_overview(call: Call) -> Any:
    overview, tab = call.proceed(), call["self"]
    if not overview or not locks.may_have_extension(tab.request):
        return overview
    port = tab.tab_group.kwargs["port"]
    addresses = address_locks.or_unknown(tab.request, [port.id])
    shown = _render(port.id, _holders(tab.request, [port]), addresses)
    if shown is None:
        return overview
    context = {"locks": shown, "overview": overview}
    return loader.render_to_string("port_lock/_port_overview.html", context)


def find_in_any_project(call: Call) -> Any:
    """For the admin's Delete Port, which silently drops a port that its table doesn't list."""
    try:
        return call.proceed()
    except exceptions.Http302:
        request = call["self"].request
        found = (
            neutron.port_list(request, id=call["lookup"]) if locks.has_extension(request) else []
        )
        if not found:
            raise
        return found[0]
