"""No lock holds a local IP or a segment, but deleting one deletes ports."""

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.guards.declaration import Entrance, Protected
from nova_port_lock.neutron.guards.findings import Resource
from nova_port_lock.neutron.guards.resources import addresses
from nova_port_lock.patching import Target


def _declare(type_: str, delete: Target, id_parameter: str, admits: str) -> Protected:
    entrance = Entrance(
        delete,
        address=lambda request: addresses.within(request, Resource(type_, request[id_parameter])),
        admits=admits,
    )
    return Protected(type_, None, (entrance,))


LOCAL_IPS = _declare(
    "local_ip", upstream.DELETE_LOCAL_IP, "lip_id", "deleting the port that Neutron made for it"
)
SEGMENTS = _declare(
    "segment", upstream.DELETE_SEGMENT, "uuid", "deleting the DHCP ports that are bound to it"
)
