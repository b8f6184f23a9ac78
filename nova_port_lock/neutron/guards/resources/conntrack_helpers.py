"""A held router keeps its conntrack helpers, without which protocols such as FTP break."""

from __future__ import annotations

from collections.abc import Iterator

from neutron_lib.plugins import constants

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.guards import updates
from nova_port_lock.neutron.guards.declaration import GuardedMethod, ProtectedType
from nova_port_lock.neutron.guards.findings import Finding, Resource
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import routing
from nova_port_lock.neutron.upstream import Getter

_get = Getter("get_router_conntrack_helper", constants.CONNTRACKHELPER)
_helpers = upstream.conntrack_helpers
_HELD = tuple(
    link.to("conntrack_helper", _helpers.c.id, _helpers.c.router_id == link.id)
    for link in routing.ROUTERS
)


def _update(request: Request) -> Iterator[Finding]:
    helper = Resource("conntrack_helper", request["id"])
    update = request["conntrack_helper"]["conntrack_helper"]
    ids = request["id"], request["router_id"]
    return updates.if_held_and_changed(request, helper, _HELD, update, (), _get, *ids)


def _delete(request: Request) -> Iterator[Finding]:
    return updates.if_held(request, Resource("conntrack_helper", request["id"]), _HELD)


HELPERS = ProtectedType(
    "conntrack_helper",
    also_held=_HELD,
    methods=(
        GuardedMethod(upstream.UPDATE_CONNTRACK_HELPER, path=_update),
        GuardedMethod(upstream.DELETE_CONNTRACK_HELPER, path=_delete),
    ),
)
