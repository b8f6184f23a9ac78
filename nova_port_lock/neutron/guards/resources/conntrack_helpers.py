"""A held router keeps its conntrack helpers, without which protocols such as FTP break."""

from __future__ import annotations

from collections.abc import Iterator

from neutron_lib.plugins import constants, directory

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.guards import updates
from nova_port_lock.neutron.guards.declaration import Entrance, Protected
from nova_port_lock.neutron.guards.findings import Finding, Resource
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import routing

_helpers = upstream.conntrack_helpers
_HELD = tuple(
    link.to("conntrack_helper", _helpers.c.id, _helpers.c.router_id == link.id)
    for link in routing.ROUTERS
)


def _update(request: Request) -> Iterator[Finding]:
    plugin = directory.get_plugin(constants.CONNTRACKHELPER)
    return updates.if_held_and_changed(
        request,
        Resource("conntrack_helper", request["id"]),
        _HELD,
        request["conntrack_helper"]["conntrack_helper"],
        (),
        lambda context, id_: plugin.get_router_conntrack_helper(context, id_, request["router_id"]),
    )


def _delete(request: Request) -> Iterator[Finding]:
    return updates.if_held(request, Resource("conntrack_helper", request["id"]), _HELD)


HELPERS = Protected(
    "conntrack_helper",
    None,
    also_held=_HELD,
    entrances=(
        Entrance(upstream.UPDATE_CONNTRACK_HELPER, path=_update),
        Entrance(upstream.DELETE_CONNTRACK_HELPER, path=_delete),
    ),
)
