"""A locked port holds its network, and the ports that serve DHCP and metadata there."""

from __future__ import annotations

from collections.abc import Iterator

from neutron_lib import constants

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.guards import changes, updates
from nova_port_lock.neutron.guards.declaration import GuardedMethod, ProtectedType
from nova_port_lock.neutron.guards.findings import Finding, Resource
from nova_port_lock.neutron.guards.links import PORT, Link
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import addresses, floating_ips, routing
from nova_port_lock.neutron.upstream import Getter

_get = Getter("get_network")
_networks, _outside = upstream.networks, upstream.addresses.alias("outside_address")
_serving = upstream.ports.alias("serving")

OWN = Link.of("network", _networks, _networks.c.id == PORT.c.network_id)
HELD = (OWN, routing.TRANSIT_NETWORK)
SERVING_PORT = OWN.to(
    "port",
    _serving.c.id,
    _serving.c.network_id == _networks.c.id,
    _serving.c.device_owner.in_([constants.DEVICE_OWNER_DHCP, constants.DEVICE_OWNER_DISTRIBUTED]),
)
EXTERNAL = tuple(
    link.to("network", _outside.c.network_id, _outside.c.port_id == link.id)
    for link in (*routing.GATEWAYS, *floating_ips.OWN_PORTS)
)

# A network's port security is only the default for new ports, and Neutron
# itself won't unshare a network that another project uses.
_HARMLESS = changes.LABELS | {"is_default", "project_default", "port_security_enabled", "shared"}


def _update(request: Request) -> Iterator[Finding]:
    network, update = Resource("network", request["id"]), request["network"]["network"]
    return updates.if_held_and_changed(request, network, HELD, update, _HARMLESS, _get)


NETWORKS = ProtectedType(
    "network",
    getter=_get,
    path=HELD,
    depended_on=EXTERNAL,
    methods=(
        GuardedMethod(upstream.UPDATE_NETWORK, path=_update),
        # Neutron itself keeps a network that has a server's or a router's port.
        GuardedMethod(upstream.DELETE_NETWORK, address=addresses.deleting("network")),
    ),
)
