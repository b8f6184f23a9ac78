"""Say what happened: in a log line for programs, and in the history that tenants read."""

from __future__ import annotations

import json
import logging
from collections.abc import Sequence
from typing import NamedTuple

from neutron_lib.context import Context
from oslo_log import log

from nova_port_lock import api
from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.conf import Settings
from nova_port_lock.neutron.db import events
from nova_port_lock.neutron.guards.findings import Holder, Resource

LOG = log.getLogger(__name__)

_OUTCOMES = {
    api.REFUSAL_LINE: "refused",
    api.AUDIT_LINE: "audited",
    api.WAIVED_LINE: "waived",
    api.EXEMPTION_LINE: "exempt",
    api.BREAK_GLASS_LINE: "break_glass",
}


class Encounter(NamedTuple):
    """A request has met a holder."""

    # The word of its log line.
    line: str
    user: str | None
    action: str
    resource: Resource
    holder: Holder
    # The name of the error that refuses it, or would.
    type: str | None = None
    attributes: Sequence[str] = ()
    waiver: str | None = None
    server_checked: bool = True
    denied_by_policy: bool = False

    def log_keys(self) -> dict[str, object]:
        where_set = {"address_lock": self.holder.address_lock, "waiver": self.waiver}
        return {
            "user": self.user,
            "type": self.type,
            "action": self.action,
            "resource_type": self.resource.type,
            "resource": self.resource.id,
            "attributes": self.attributes,
            "port": self.holder.port,
            "server": self.holder.server,
            "server_checked": self.server_checked,
            "holder_project": self.holder.project_id,
            "denied_by_policy": self.denied_by_policy,
            **{name: value for name, value in where_set.items() if value},
        }

    def event(self) -> events.Event:
        return events.Event(
            outcome=_OUTCOMES[self.line],
            type=self.type,
            action=self.action,
            resource_type=self.resource.type,
            resource_id=self.resource.id and self.resource.id.lower(),
            parent_id=self.holder.parent and self.holder.parent.id,
            attributes=" ".join(self.attributes),
            server=self.holder.server,
            address_lock=self.holder.address_lock,
            project_id=self.holder.project_id,
            user_id=self.user,
            user_agent=upstream.request_header("User-Agent"),
            waiver=self.waiver,
        )


def write(context: Context, settings: Settings, encounters: Sequence[Encounter]) -> None:
    """Log and store them. This never raises: a record is no reason to change an answer."""
    if not encounters:
        return
    # Behind a service, the user knows only the id of their own request, which it passes on.
    request_id = context.global_request_id or context.request_id
    try:
        for encounter in encounters:
            log_line(encounter.line, context, **encounter.log_keys())
        new = [encounter.event() for encounter in encounters]
        events.add(context, new, request_id, settings.event_retention_days)
    except Exception as error:
        LOG.error("Could not add this request to the history: %a", str(error)[:300])


def log_line(word: str, context: Context, **keys: object) -> None:
    record = {
        "user": context.user_id,
        "project": context.project_id,
        "user_agent": upstream.request_header("User-Agent"),
        "request_id": context.request_id,
        **keys,
    }
    # A refusal is the guard at work. Each of the others means that it let something through.
    level = logging.INFO if word == api.REFUSAL_LINE else logging.WARNING
    LOG.log(level, "%s %s", word, json.dumps(record))
