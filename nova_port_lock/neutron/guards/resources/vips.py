"""A locked port holds its VIPs: the spare ports whose addresses are among its address pairs."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterator

import sqlalchemy as sa

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.conf import DEVICE_ATTRIBUTES
from nova_port_lock.neutron.db import ports
from nova_port_lock.neutron.guards import path
from nova_port_lock.neutron.guards.findings import Finding, Resource
from nova_port_lock.neutron.guards.links import PORT, Link
from nova_port_lock.neutron.guards.request import Request

_vip = upstream.ports.alias("vip")
_address, _pairs = upstream.addresses.alias("vip_address"), upstream.address_pairs
_ip = _address.c.ip_address
# A pair may be written as a prefix of one address. A wider one holds nothing.
_as_prefix = _ip + sa.case((_ip.contains(":"), "/128"), else_="/32")
_attached = (_vip.c.device_id != "") & (
    ports.has_compute_owner(_vip) | _vip.c.device_owner.startswith("network:")
)

VIP = Link.of(
    "port",
    _vip,
    _pairs.c.port_id == PORT.c.id,
    (_pairs.c.ip_address == _ip) | (_pairs.c.ip_address == _as_prefix),
    _address.c.network_id == PORT.c.network_id,
    _address.c.port_id == _vip.c.id,
    _vip.c.id != PORT.c.id,
    ~_attached,
)
# For use beside links that give the same port another parent.
SHARED_VIP = dataclasses.replace(VIP, shared=True)


def if_taken_over(
    request: Request, resource: Resource, port_ids: Collection[object], consequence: str
) -> Iterator[Finding]:
    """For a call that makes these ports a device's from within, where no guard is asked."""
    ids = sorted({id_ for id_ in port_ids if isinstance(id_, str)})
    # One query for all of a trunk's subports, as it is rare that any is a VIP.
    if len(ids) > 1 and not path.servers_behind(request.context, (VIP,), set(ids)):
        return
    for port_id in ids:
        if holders := request.holders((VIP,), port_id):
            port = Resource("port", port_id)
            yield Finding(resource, holders, DEVICE_ATTRIBUTES, consequence, port)
