"""How far one lock really protects each thing, given the modes, the tag and waivers."""

from __future__ import annotations

from django.http import HttpRequest
from django.utils.translation import gettext as _

from nova_port_lock import sdk
from nova_port_lock.dashboard import clients, locks, waivers
from nova_port_lock.dashboard.tab_rows import Row


class Standing:
    def __init__(
        self,
        request: HttpRequest,
        lock: sdk.PortLock,
        ports: set[str],
        live: list[sdk.PortLockWaiver],
    ) -> None:
        settings = clients.settings(request)
        # As they apply to the server's project.
        self.modes = settings.modes_for(lock.project_id)
        self.tag_passes = settings.tag_passes == "all" or (
            settings.tag_passes == "owner" and lock.locked_by != "admin"
        )
        self.may_waive = locks.may_lift(request, lock.project_id, lock.locked_by)
        self._ports = ports
        self._waived = {each.resource_id for each in live if waivers.can_pass(each, lock)}
        # A waiver of the cloud names no resource.
        self._all_waived = not self._waived.isdisjoint({lock.id, lock.project_id, None})

    def _modes_of(self, row: Row) -> set[str]:
        port_mode, path_mode = self.modes["port_protection"], self.modes["path_protection"]
        if row.id in self._ports:
            return {port_mode}
        # A locked port keeps its floating IP even where its path is not held.
        if row.type == "floatingip" and row.resource.fields.get("port_id") in self._ports:
            return {port_mode, path_mode}
        return {path_mode}

    def state_of(self, row: Row) -> object:
        if row.foreign:
            return _("Not held: another project owns it")
        if row.exempt:
            return _("Exempt through its parent") if row.follows_parent else _("Exempt")
        modes = self._modes_of(row)
        if "enforce" not in modes:
            return _("Audited only") if "audit" in modes else _("Not enforced")
        if self._all_waived or row.id in self._waived:
            return _("Held, with a waiver")
        return _("Held, in spite of its tag") if row.tagged else _("Held")
