"""The holder of a locked port itself, for the guards of all that can change one."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from neutron_lib.context import Context
from neutron_lib.plugins import directory

from nova_port_lock.neutron import rules
from nova_port_lock.neutron.db import models as model
from nova_port_lock.neutron.db import ports as lookup
from nova_port_lock.neutron.guards.findings import Finding, Holder, KnownHolders, Resource
from nova_port_lock.neutron.guards.links import PORT, Link
from nova_port_lock.neutron.guards.request import Request

LOCKED_PORT = Link.of("port", PORT)


def get(context: Context, port_id: str) -> Mapping[str, Any]:
    return directory.get_plugin().get_port(context, port_id)  # type: ignore[no-any-return]


def row(request: Request, port_id: str) -> rules.Port | None:
    """The few columns that decide about most ports, read once for all guards."""
    update = request.call.arguments.get("port") or {"port": {}}
    return request.once(lookup.port, port_id, update["port"].get("device_id"))


def is_tagged(request: Request, port_id: str) -> bool:
    return request.once(lookup.is_tagged, model.ports, port_id)


def holders(request: Request, server_id: str, port_id: str | None) -> KnownHolders:
    """`port_id` is None for a port that the request would make a locked one."""
    lock = request.once(lookup.lock, server_id)
    if lock is None:
        return KnownHolders()
    parent = Resource("port", port_id) if port_id else None
    return KnownHolders(
        Holder(lock.project_id, lock.device_id, lock.locked_by, lock.reason, port_id, parent)
    )


def if_locked(
    request: Request,
    resource: Resource,
    port: rules.Port | None,
    attributes: Collection[str],
    consequence: str,
    named: bool = False,
) -> Iterator[Finding]:
    """`named` says that the request names the port beside the resource."""
    if port and port.locked_server:
        found = holders(request, port.locked_server, port.id)
        also = Resource("port", port.id) if named else None
        yield Finding(resource, found, frozenset(attributes), consequence, also)
