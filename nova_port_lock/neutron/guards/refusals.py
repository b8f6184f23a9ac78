"""Turn a verdict into an error that tells the caller no more than they may read."""

from __future__ import annotations

import json
from typing import Any, NoReturn

from neutron_lib.plugins import directory
from oslo_log import log

from nova_port_lock import api
from nova_port_lock.neutron import exceptions, lookup, messages, nova_api, policies, rules, upstream

LOG = log.getLogger(__name__)


def _may_read(context: Any, project_id: str | None) -> bool:
    target = {"project_id": project_id or "", "tenant_id": project_id or ""}
    caller = upstream.callers_context(context)
    return bool(upstream.check_policy(caller, policies.GET, target, pluralized=api.COLLECTION))


def refuse_locked(
    context: Any, port_id: str | None, server_id: str, refused: str = "", deleting: bool = False
) -> NoReturn:
    project_id, reason = lookup.project_and_reason(context, server_id)
    server = server_id if _may_read(context, project_id) else None
    raise exceptions.PortLocked(text=messages.locked(port_id, server, reason, refused, deleting))


def refuse_if_locked(context: Any, port: rules.Port | None, refused: str) -> None:
    if port and port.locked_server:
        refuse_locked(context, port.id, port.locked_server, refused)


def require_visible_port(context: Any, port_id: str) -> None:
    """Raise the usual 404, so that a refusal never reveals another project's port."""
    directory.get_plugin().get_port(context, port_id, fields=["id"])


def refuse_in_use(context: Any, port: rules.Port, action: str, mode: rules.Mode) -> None:
    """Returns in audit mode, and for an orphan."""
    exists = nova_api.has_server(context, port)
    if exists is False:
        return
    if mode is rules.Mode.ENFORCE:
        server = port.device_id if _may_read(context, port.project_id) else None
        raise exceptions.PortInUseByServer(text=messages.in_use(port.id, server, bool(exists)))
    record = {
        "action": action,
        "port": port.id,
        "server": port.device_id,
        "server_checked": bool(exists),
        "user": context.user_id,
        "project": context.project_id,
        "user_agent": upstream.user_agent(),
        "request_id": context.request_id,
    }
    LOG.warning("port_lock_audit %s", json.dumps(record))
