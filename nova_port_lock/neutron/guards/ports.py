"""A locked port can't be deleted or changed, and no other port can join its server."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from neutron_lib.plugins import directory

from nova_port_lock.neutron import changes, lookup, messages, rules, upstream
from nova_port_lock.neutron.guards import in_use, prefetch
from nova_port_lock.neutron.guards.refusals import Guard, Locked, Refusal, Resource, if_locked
from nova_port_lock.neutron.rules import Settings, Verdict
from nova_port_lock.patching import Call, Target


def _create(context: Any, bodies: Iterable[Mapping[str, Any]]) -> Refusal | None:
    servers = {
        (port["device_id"], port.get("project_id") or port["tenant_id"])
        for port in (body["port"] for body in bodies)
        if port.get("device_id") and rules.is_compute_owner(port.get("device_owner") or "")
    }
    if servers and (server_id := lookup.locked_server_among(context, servers)):
        return Locked(Resource("port", None), None, server_id)
    return None


def _update(call: Call, settings: Settings) -> Refusal | None:
    context, request = call["context"], call["port"]["port"]
    if request.keys() <= settings.writable:
        return None
    port = lookup.port(context, call["id"], request.get("device_id"))
    if port is None:
        return None
    resource = Resource("port", port.id)
    if port.locked_server:
        current = prefetch.kept_or_read(context, resource, directory.get_plugin().get_port)
    else:
        # No other attribute matters to the rule, so the port needn't be loaded.
        current = {"device_id": port.device_id, "device_owner": port.device_owner}
    changed = changes.changed_attributes(request, current)

    verdict = rules.on_update(port, request, changed, settings)
    if verdict is Verdict.LOCKED:
        return if_locked(resource, port, messages.cannot_change(changed - settings.writable))
    if verdict is Verdict.WOULD_BE_LOCKED and port.next_locked_server:
        return Locked(resource, None, port.next_locked_server)
    return in_use.refusal(context, port) if verdict is Verdict.IN_USE else None


def delete(call: Call, settings: Settings) -> Refusal | None:
    port = lookup.port(call["context"], call["id"])
    if port is None:
        return None
    verdict = rules.on_delete(port, settings)
    if verdict is Verdict.LOCKED and port.locked_server:
        # `server remove port` is no way out for a subport.
        attached = rules.is_compute_owner(port.device_owner)
        return Locked(Resource("port", port.id), port.id, port.locked_server, needs_detach=attached)
    return in_use.refusal(call["context"], port) if verdict is Verdict.IN_USE else None


def if_locked_and_visible(
    context: Any, resource: Resource, port_id: str, consequence: str
) -> Refusal | None:
    """For a call whose port Neutron hasn't looked up yet. A stranger gets the usual 404."""
    refusal = if_locked(resource, lookup.port(context, port_id), consequence)
    if refusal:
        directory.get_plugin().get_port(context, refusal.port, fields=["id"])
    return refusal


GUARDS: dict[Target, Guard] = {
    upstream.CREATE_PORT: lambda call, _: _create(call["context"], [call["port"]]),
    upstream.CREATE_PORTS: lambda call, _: _create(call["context"], call["ports"]["ports"]),
    upstream.UPDATE_PORT: _update,
    upstream.DELETE_PORT: delete,
}
