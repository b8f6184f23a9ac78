"""Guard the creation, update and deletion of ports."""

from collections.abc import Iterable, Mapping
from typing import Any

from neutron_lib.plugins import directory
from oslo_policy import policy

from nova_port_lock.neutron import changes, conf, lookup, messages, rules, upstream
from nova_port_lock.neutron.guards import gate, refusals
from nova_port_lock.neutron.rules import Settings, Verdict
from nova_port_lock.patching import Call, Target, Wrapper


def _check_new(context: Any, bodies: Iterable[Mapping[str, Any]]) -> None:
    servers = {
        (port["device_id"], port.get("project_id") or port["tenant_id"])
        for port in (body["port"] for body in bodies)
        if port.get("device_id") and rules.is_compute_owner(port.get("device_owner") or "")
    }
    if servers and (server_id := lookup.locked_server_among(context, servers)):
        refusals.refuse_locked(context, None, server_id)


def _check_update(call: Call, settings: Settings) -> None:
    context, request = call["context"], call["port"]["port"]
    if request.keys() <= settings.writable:
        return
    port = lookup.port(context, call["id"], request.get("device_id"))
    if port is None:
        return
    if port.locked_server:
        current = directory.get_plugin().get_port(context, port.id)
    else:
        # No other attribute matters to the rule, so the port needn't be loaded.
        current = {"device_id": port.device_id, "device_owner": port.device_owner}
    changed = changes.changed_attributes(request, current)

    verdict = rules.on_update(port, request, changed, settings)
    if verdict is Verdict.LOCKED:
        refused = messages.cannot_change(changed - settings.writable)
        refusals.refuse_if_locked(context, port, refused)
    elif verdict is Verdict.WOULD_BE_LOCKED and port.next_locked_server:
        refusals.refuse_locked(context, None, port.next_locked_server)
    elif verdict is Verdict.IN_USE:
        refusals.refuse_in_use(context, port, "update", settings.mode)


def _check_delete(context: Any, port_id: str, settings: Settings) -> None:
    port = lookup.port(context, port_id)
    if port is None:
        return
    verdict = rules.on_delete(port, settings)
    if verdict is Verdict.LOCKED and port.locked_server:
        # `server remove port` is no way out for a subport.
        attached = rules.is_compute_owner(port.device_owner)
        refusals.refuse_locked(context, port.id, port.locked_server, deleting=attached)
    elif verdict is Verdict.IN_USE:
        refusals.refuse_in_use(context, port, "delete", settings.mode)


def explain_denied_delete(settings: conf.LiveSettings) -> Wrapper:
    """Neutron 29's policy gives a member a bare 403 first. Say why, if we'd refuse too."""

    def wrapper(call: Call) -> Any:
        try:
            return call.proceed()
        except policy.PolicyNotAuthorized as error:
            denial = error
        # Outside the handler, or oslo.log would append the denial to an audit line.
        port_id = upstream.port_being_deleted(call["state"])
        context = upstream.callers_context(None)
        if port_id and not gate.is_service(context, settings.current):
            _check_delete(context, port_id, settings.current)
        raise denial

    return wrapper


CHECKS: dict[Target, gate.Check] = {
    upstream.CREATE_PORT: lambda call, _: _check_new(call["context"], [call["port"]]),
    upstream.CREATE_PORTS: lambda call, _: _check_new(call["context"], call["ports"]["ports"]),
    upstream.UPDATE_PORT: _check_update,
    upstream.DELETE_PORT: lambda call, now: _check_delete(call["context"], call["id"], now),
}
