"""Keep Nova off a locked server's port while it acts for another server.

Nova remembers port ids from a boot request and in its cache, and writes to them
without checking whose they are by now. Neutron lets it, since Nova is a service.
A *stranger* here is such a port that belongs to another, locked server.

If Neutron can't say, the write is left out: stock Nova's would fail too.
"""

from __future__ import annotations

import contextvars
import dataclasses
from collections.abc import Collection, Iterable
from typing import Any

import wrapt
from nova import exception
from oslo_log import log

from nova_port_lock.compute import connection, upstream
from nova_port_lock.network.errors import ExtensionMissing, NeutronError
from nova_port_lock.patching import Call

LOG = log.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class _Work:
    """What the running call is about, for the inner calls that Nova doesn't tell."""

    server_id: str
    # The existing ports that a boot or attach was asked to use.
    requested: Collection[str] = ()
    # Found before the call began.
    strangers: Collection[str] = ()


_work: contextvars.ContextVar[_Work | None] = contextvars.ContextVar("work", default=None)


def _run(call: Call, work: _Work) -> Any:
    token = _work.set(work)
    try:
        return call.proceed()
    finally:
        _work.reset(token)


def _strangers(server_id: str, port_ids: Iterable[str | None]) -> set[str]:
    """Raises NeutronError."""
    ids = [port_id for port_id in port_ids if port_id]
    try:
        locked = connection.unhurried_neutron().locked_ports(id=ids) if ids else []
    except ExtensionMissing:
        return set()
    found = {port["id"] for port in locked if port["device_id"].lower() != server_id}
    for port_id in sorted(found):
        LOG.warning(
            "Leaving port %s alone: it belongs to another server, which is locked.",
            port_id,
            instance_uuid=server_id,
        )
    # A request may spell an id in capitals.
    return {port_id for port_id in ids if port_id.lower() in found}


def _to_leave_alone(server_id: str, port_ids: Collection[str]) -> set[str]:
    try:
        return _strangers(server_id, port_ids)
    except NeutronError as error:
        LOG.warning(
            "Could not ask whose ports %s are, so they are left as they are: %s",
            sorted(filter(None, port_ids)),
            error,
            instance_uuid=server_id,
        )
        return set(port_ids)


def _note_server(call: Call) -> Any:
    instance = call.arguments.get("instance") or call["self"].instance
    return _run(call, _Work(instance.uuid))


def _allocate(call: Call) -> Any:
    return _run(call, _Work(call["instance"].uuid, requested=call["requested_ports_dict"] or ()))


def _claim_port(call: Call) -> Any:
    """Nova checked seconds ago that the port was free. A locked server may have it by now."""
    work, port_id = _work.get(), call["port_id"]
    if work and port_id in work.requested and _strangers(work.server_id, [port_id]):
        raise exception.PortInUse(port_id=port_id)
    return call.proceed()


def _detach(call: Call) -> Any:
    server_id = call["instance"].uuid
    return _run(call, _Work(server_id, strangers=_strangers(server_id, [call["port_id"]])))


def without_known_strangers(port_ids: Iterable[str]) -> list[str]:
    """For a delete. Only a detach deletes by a remembered id; the others list their ports anew."""
    work = _work.get()
    return [port_id for port_id in port_ids if not (work and port_id in work.strangers)]


def _unbind(call: Call) -> Any:
    work = _work.get()
    if work is None:
        return call.proceed()
    ports = without_known_strangers(call["ports"])
    skipped = _to_leave_alone(work.server_id, ports)
    return call.proceed(ports=[port_id for port_id in ports if port_id not in skipped])


class _WithoutPorts(wrapt.ObjectProxy):  # type: ignore[type-arg]
    """An instance whose network cache seems to lack some ports."""

    def __init__(self, instance: Any, hidden: Collection[str]) -> None:
        super().__init__(instance)
        self._self_hidden = hidden

    def get_network_info(self) -> list[Any]:
        vifs = self.__wrapped__.get_network_info()
        return [vif for vif in vifs if vif["id"] not in self._self_hidden]


def _bind(call: Call) -> Any:
    instance = call["instance"]
    vifs = {vif["id"]: vif for vif in instance.get_network_info()}
    try:
        strangers = _strangers(instance.uuid, vifs)
    except NeutronError as error:
        LOG.warning("Could not ask whose ports these are: %s", error, instance=instance)
        raise exception.PortBindingFailed(port_id=next(iter(vifs))) from error
    bindings = call.proceed(instance=_WithoutPorts(instance, strangers))
    # Nova expects a binding for each interface. The guest takes this one along as it is.
    for port_id in strangers:
        vif = vifs[port_id]
        bindings[port_id] = {
            "host": call["host"],
            "vnic_type": vif["vnic_type"],
            "vif_type": vif["type"],
            "vif_details": vif["details"],
            "profile": vif["profile"],
        }
    return bindings


def _activate(call: Call) -> Any:
    """Skipping one of the server's own ports does no harm: Nova binds it when the move ends."""
    instance = call["instance"]
    skipped = _to_leave_alone(instance.uuid, [vif["id"] for vif in instance.get_network_info()])
    return call.proceed(instance=_WithoutPorts(instance, skipped))


def _delete_binding(call: Call) -> Any:
    work = _work.get()
    if work and _to_leave_alone(work.server_id, [call["port_id"]]):
        return None
    return call.proceed()


def _set_vnic_index(call: Call) -> Any:
    if _to_leave_alone(call["instance"].uuid, [call["vif"]["id"]]):
        return None
    return call.proceed()


HOOKS = {
    upstream.ALLOCATE: _allocate,
    upstream.CLAIM_PORT: _claim_port,
    upstream.DEALLOCATE: _note_server,
    upstream.DETACH: _detach,
    upstream.UNBIND: _unbind,
    upstream.BIND: _bind,
    upstream.ACTIVATE: _activate,
    upstream.DELETE_BINDING: _delete_binding,
    upstream.SET_VNIC_INDEX: _set_vnic_index,
}
HOOKS_ON_IMPORT = {
    upstream.OFFLOAD: _note_server,
    upstream.UNDO_CROSS_CELL_BINDINGS: _note_server,
}
