"""Decide once for each request, before any plugin has acted on it.

This is the only place that applies the service bypass, the modes and the tag,
and the only one that logs and raises a refusal.
"""

from __future__ import annotations

import contextvars
import json
from collections.abc import Callable
from typing import Any

from neutron_lib import exceptions as neutron_exceptions
from neutron_lib.db import api as db_api
from oslo_log import log

from nova_port_lock import api
from nova_port_lock.neutron import conf, exceptions, nova_api, rules, upstream
from nova_port_lock.neutron.guards import wording
from nova_port_lock.neutron.guards.refusals import Guard, InUse, Locked, OnPath, Refusal
from nova_port_lock.neutron.rules import Mode
from nova_port_lock.patching import Call, Wrapper

LOG = log.getLogger(__name__)

# Raises to refuse the call.
Check = Callable[[Call, rules.Settings], None]

_ERRORS = {
    Locked: exceptions.PortLocked,
    InUse: exceptions.PortInUseByServer,
    OnPath: exceptions.PathLocked,
}

# Set while an admitted call runs. What Neutron does on its behalf is not
# checked again, or a lock arriving midway could leave the request half done.
_admitted = contextvars.ContextVar("admitted", default=False)


def is_service(context: Any, settings: rules.Settings) -> bool:
    # Not context.is_admin or is_service_role: elevating a context grants both.
    roles = [*(context.roles or ()), *(context.service_roles or ())]
    return rules.is_service(context.user_id, context.project_id, roles, settings)


def guarded(check: Check, settings: conf.LiveSettings) -> Wrapper:
    def wrapper(call: Call) -> Any:
        current = settings.current
        if not _admitted.get() and not is_service(call["context"], current):
            check(call, current)
        token = _admitted.set(True)
        try:
            return call.proceed()
        finally:
            _admitted.reset(token)

    return wrapper


def asking(action: str, guard: Guard | None, path_guard: Guard | None) -> Check:
    """The check that asks a method's guards. The first one that finds something decides."""

    def check(call: Call, settings: rules.Settings) -> None:
        refusal = find(guard, call, settings)
        if refusal is None and settings.path_mode is Mode.ENFORCE:
            refusal = find(path_guard, call, settings)
        elif refusal is None and settings.path_mode is Mode.AUDIT:
            refusal = _find_for_audit(path_guard, call, settings)
        if refusal:
            judge(call["context"], action, refusal, settings)

    return check


def find(guard: Guard | None, call: Call, settings: rules.Settings) -> Refusal | None:
    if guard is None:
        return None
    # A new transaction, so that all of the guard's reads are causal and of one moment.
    # It takes no connection unless the guard reads.
    with db_api.CONTEXT_READER.independent.using(call["context"]):
        return guard(call, settings)


def _find_for_audit(guard: Guard | None, call: Call, settings: rules.Settings) -> Refusal | None:
    try:
        return find(guard, call, settings)
    except (neutron_exceptions.NotFound, exceptions.PortLockUnavailable):
        # An audit changes no answer. Neutron gives its own.
        return None


def judge(
    context: Any,
    action: str,
    refusal: Refusal,
    settings: rules.Settings,
    denied_by_policy: bool = False,
) -> None:
    """Raise the refusal, unless its mode, the tag or the absence of its server lets it pass."""
    exempt = refusal.tag is not None and refusal.tag.is_set
    exists: bool | None = True
    port: str | None
    if isinstance(refusal, InUse):
        port, server, mode = refusal.port.id, refusal.port.device_id, settings.mode
        exists = None if exempt else nova_api.has_server(context, refusal.port)
    else:
        port, server = refusal.port, refusal.server
        mode = settings.path_mode if isinstance(refusal, OnPath) else Mode.ENFORCE
    if exists is False or (exempt and denied_by_policy):
        return

    error = _ERRORS[type(refusal)]
    record = {
        "action": action,
        "port": port,
        "server": server,
        "server_checked": bool(exists),
        "user": context.user_id,
        "project": context.project_id,
        "user_agent": upstream.user_agent(),
        "request_id": context.request_id,
        "denied_by_policy": denied_by_policy,
        "type": error.__name__,
        "resource_type": refusal.resource.type,
        "resource": refusal.resource.id,
    }
    if exempt:
        LOG.warning("%s %s", api.EXEMPTION_LINE, json.dumps(record))
    elif mode is Mode.AUDIT:
        LOG.warning("%s %s", api.AUDIT_LINE, json.dumps(record))
    else:
        LOG.info("%s %s", api.REFUSAL_LINE, json.dumps(record))
        raise error(text=wording.explain(context, refusal, bool(exists), denied_by_policy))
