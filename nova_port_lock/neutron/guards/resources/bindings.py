"""The bindings of a locked port can't be changed, nor those of Neutron's own ports on a path."""

from __future__ import annotations

from collections.abc import Iterator

from neutron_lib import constants

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.db.ports import Port
from nova_port_lock.neutron.guards import updates
from nova_port_lock.neutron.guards.declaration import GuardedMethod, ProtectedType
from nova_port_lock.neutron.guards.findings import Finding, Resource
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import locked_ports, path_ports

# To a waiver, this is the same as setting the port's host.
_CHANGED = ["binding:host_id"]
_CONSEQUENCE = "its bindings can't be changed"


def _port(request: Request) -> Port | None:
    port_id = request["port_id"]
    # activate() accepts this form too.
    return locked_ports.row(request, port_id["port_id"] if isinstance(port_id, dict) else port_id)


def _of_locked_port(request: Request) -> Iterator[Finding]:
    if port := _port(request):
        resource = Resource("port", port.id)
        yield from locked_ports.if_locked(request, resource, port, _CHANGED, _CONSEQUENCE)


def _on_path(request: Request) -> Iterator[Finding]:
    port = None if request.acts_for else _port(request)
    if port and port.device_owner.startswith(constants.DEVICE_OWNER_NETWORK_PREFIX):
        resource = Resource("port", port.id)
        yield from updates.if_held(
            request, resource, path_ports.NEUTRONS_OWN, _CHANGED, _CONSEQUENCE
        )


BINDINGS = ProtectedType(
    "binding",
    extension="binding-extended",
    # The findings are the port's.
    collections="ports",
    methods=tuple(
        GuardedMethod(target, port=_of_locked_port, path=_on_path, judges_nova=True)
        for target in (
            upstream.CREATE_BINDING,
            upstream.UPDATE_BINDING,
            upstream.ACTIVATE_BINDING,
            upstream.DELETE_BINDING,
        )
    ),
)
