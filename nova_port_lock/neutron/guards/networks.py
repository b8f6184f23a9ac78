"""A locked port holds its network, and the ports that serve DHCP and metadata there."""

from __future__ import annotations

from neutron_lib import constants
from neutron_lib.plugins import directory

from nova_port_lock.neutron import changes, model, upstream
from nova_port_lock.neutron.guards import updates
from nova_port_lock.neutron.guards.path import PORT, Link
from nova_port_lock.neutron.guards.refusals import Guard, Refusal, Resource
from nova_port_lock.neutron.rules import Settings
from nova_port_lock.patching import Call, Target

_networks = upstream.networks
_serving = model.ports.alias("serving")

NETWORK = Link(
    "network", _networks.c.id, "network", _networks, [_networks.c.id == PORT.c.network_id]
)
SERVING_PORT = NETWORK.to(
    "port",
    _serving.c.id,
    _serving.c.network_id == _networks.c.id,
    _serving.c.device_owner.in_([constants.DEVICE_OWNER_DHCP, constants.DEVICE_OWNER_DISTRIBUTED]),
)

# A network's port security is only the default for new ports, and Neutron
# itself won't unshare a network that another project uses.
_HARMLESS = changes.LABELS | {"is_default", "project_default", "port_security_enabled", "shared"}


def _update(call: Call, settings: Settings) -> Refusal | None:
    return updates.if_held_and_changed(
        call["context"],
        Resource("network", call["id"]),
        (NETWORK,),
        call["network"]["network"],
        _HARMLESS,
        directory.get_plugin().get_network,
    )


PATH_GUARDS: dict[Target, Guard] = {upstream.UPDATE_NETWORK: _update}
