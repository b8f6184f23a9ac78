"""What is protected. Each file here exports a declaration, and a new one only joins ALL."""

from __future__ import annotations

import re

from neutron_lib.api import attributes

from nova_port_lock import api
from nova_port_lock.neutron.guards.declaration import ProtectedType
from nova_port_lock.neutron.guards.links import Link
from nova_port_lock.neutron.guards.resources import (
    addresses,
    bindings,
    conntrack_helpers,
    firewalls,
    floating_ips,
    networks,
    port_forwardings,
    ports,
    qos,
    routers,
    security_groups,
    subnets,
    topologies,
    trunks,
)

# In the order in which a lock's path lists them.
ALL = (
    networks.NETWORKS,
    subnets.SUBNETS,
    routers.ROUTERS,
    security_groups.GROUPS,
    security_groups.RULES,
    security_groups.ADDRESS_GROUPS,
    floating_ips.FLOATING_IPS,
    port_forwardings.FORWARDINGS,
    ports.PORTS,
    bindings.BINDINGS,
    trunks.TRUNKS,
    qos.POLICIES,
    conntrack_helpers.HELPERS,
    firewalls.GROUPS,
    firewalls.POLICIES,
    firewalls.RULES,
    topologies.TOPOLOGIES,
    addresses.LOCAL_IPS,
    addresses.SEGMENTS,
)
BY_TYPE = {protected.name: protected for protected in ALL}
PATH = tuple(link for protected in ALL for link in protected.path)
WITH_PORT = tuple(link for protected in ALL for link in protected.with_port)


def held_links() -> tuple[Link, ...]:
    return tuple(link for protected in ALL if protected.has_tables for link in protected.held)


def all_links() -> tuple[Link, ...]:
    return tuple(link for protected in ALL if protected.has_tables for link in protected.links)


def attributes_of(protected: ProtectedType) -> set[str]:
    """The names by which a waiver allows a change to a resource of this type."""
    names = {api.ALLOW_DELETE, *protected.other_attributes}
    for collection, definition in attributes.RESOURCES.items():
        if re.fullmatch(protected.collections or f"{protected.name}s", collection):
            # That is where a sub-resource has its attributes.
            fields = definition.get("parameters", definition)
            names.update(name for name in fields if fields[name].get("allow_put"))
    return names


def changeable(waiver_type: str) -> set[str]:
    """The names that a waiver of that type can allow: of the resource, and of what follows it."""
    names: set[str] = set()
    for protected in ALL:
        parents = {protected.name, *(link.parent_type for link in protected.links)}
        if waiver_type in parents or waiver_type not in api.TAGGABLE_TYPES:
            names |= attributes_of(protected)
    return names
