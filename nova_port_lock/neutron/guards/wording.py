"""Put a refusal into words that fit the caller: what they may read, and what they can do."""

from __future__ import annotations

from typing import Any

from nova_port_lock import api
from nova_port_lock.neutron import lookup, messages, policies, upstream
from nova_port_lock.neutron.guards.refusals import InUse, Locked, Refusal


def explain(context: Any, refusal: Refusal, server_checked: bool, denied_by_policy: bool) -> str:
    caller = upstream.callers_context(context)
    if isinstance(refusal, InUse):
        port = refusal.port
        server = port.device_id if _may(caller, policies.GET, port.project_id) else None
        return messages.sentences(
            messages.in_use(port.id, server, server_checked),
            messages.tag_if_undetachable(port.id, then_disown=denied_by_policy),
        )

    lock = lookup.lock(context, refusal.server)
    if lock and not _may(caller, policies.GET, lock.project_id):
        lock = None
    if isinstance(refusal, Locked):
        cause = messages.belongs(refusal.port, lock, refusal.consequence)
        detach = refusal.port if refusal.needs_detach else None
    else:
        others = refusal.count_locks() - 1 if lock else 0
        cause = messages.on_path(*refusal.resource, lock, others, refusal.consequence)
        detach = None

    parts = [cause, messages.unlock(lock, caller.is_admin, detach)]
    if refusal.tag:
        parts.append(messages.tag(*refusal.tag.on))
    if lock and _may(caller, policies.DELETE, lock.project_id):
        parts.append(messages.break_glass(lock))
    return messages.sentences(*parts)


def _may(caller: Any, rule: str, project_id: str) -> bool:
    target = {"project_id": project_id, "tenant_id": project_id}
    return bool(upstream.check_policy(caller, rule, target, pluralized=api.COLLECTION))
