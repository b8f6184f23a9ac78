"""A locked port holds its VIPs: the spare ports whose addresses are among its address pairs."""

import sqlalchemy as sa

from nova_port_lock.neutron import model, upstream
from nova_port_lock.neutron.guards.path import PORT, Link

_vip = model.ports.alias("vip")
_address, _pairs = upstream.addresses.alias("vip_address"), upstream.address_pairs
_ip = _address.c.ip_address
# A pair may be written as a prefix of one address. A wider one holds nothing.
_as_prefix = _ip + sa.case((_ip.contains(":"), "/128"), else_="/32")
_attached = (_vip.c.device_id != "") & (
    model.has_compute_owner(_vip) | _vip.c.device_owner.startswith("network:")
)

VIP = Link(
    "port",
    _vip.c.id,
    "port",
    _vip,
    [
        _pairs.c.port_id == PORT.c.id,
        (_pairs.c.ip_address == _ip) | (_pairs.c.ip_address == _as_prefix),
        _address.c.network_id == PORT.c.network_id,
        _address.c.port_id == _vip.c.id,
        _vip.c.id != PORT.c.id,
        ~_attached,
    ],
)
