"""The lock in port lists and on a port's page."""

from __future__ import annotations

import functools
import logging
from collections.abc import Collection
from typing import Any

from django.template import loader
from django.utils.translation import gettext_lazy as _
from horizon import messages, tables

from nova_port_lock.dashboard import locks
from nova_port_lock.patching import Call

LOG = logging.getLogger(__name__)


def _holders(request: Any, ports: Collection[Any]) -> dict[str, locks.Holder | None] | None:
    """None if Neutron can't tell."""
    try:
        return locks.of_ports(request, ports)
    except locks.SERVICE_ERRORS as error:
        LOG.warning("Unable to read port locks: %s", error)
        messages.warning(request, _("Unable to tell which ports are locked."))
        return None


class LockColumn(tables.Column):
    def __init__(self, table: Any) -> None:
        super().__init__("port_lock", verbose_name=_("Lock"), classes=["normal_column"])
        self.name = "port_lock"
        self.table = table

    @functools.cached_property
    def _holders(self) -> dict[str, locks.Holder | None] | None:
        return _holders(self.table.request, self.table.data)

    def get_raw_data(self, datum: Any) -> Any:
        if self._holders is None:
            return _("Unknown")
        if datum.id not in self._holders:
            return None
        return loader.render_to_string(
            "port_lock/_holder.html", {"holder": self._holders[datum.id]}
        )


def add_column(call: Call) -> None:
    call.proceed()
    table = call["self"]
    if locks.has_extension(table.request):
        table.columns["port_lock"] = LockColumn(table)
        if "actions" in table.columns:
            table.columns.move_to_end("actions")
        table._populate_data_cache()


def add_to_overview(call: Call) -> Any:
    overview, tab = call.proceed(), call["self"]
    if not overview or not locks.has_extension(tab.request):
        return overview
    port = tab.tab_group.kwargs["port"]
    holders = _holders(tab.request, [port]) or {}
    if port.id not in holders:
        return overview
    context = {"holder": holders[port.id], "overview": overview}
    return loader.render_to_string("port_lock/_port_overview.html", context)
