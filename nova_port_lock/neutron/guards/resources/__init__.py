"""What is protected. Each file here exports a declaration, and a new one only joins ALL."""

from __future__ import annotations

import re

from neutron_lib.api import attributes

from nova_port_lock import api
from nova_port_lock.neutron.guards.findings import Finding
from nova_port_lock.neutron.guards.links import Link
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import (
    bindings,
    conntrack_helpers,
    floating_ips,
    locked_ports,
    networks,
    port_forwardings,
    port_owners,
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
    topologies.TOPOLOGIES,
    port_owners.LOCAL_IPS,
    port_owners.SEGMENTS,
)
BY_TYPE = {protected.type: protected for protected in ALL}
PATH = tuple(link for protected in ALL for link in protected.path)
EVERY_LINK = tuple(link for protected in ALL for link in protected.links)


def require_visible(request: Request, finding: Finding) -> None:
    """Raise the plugin's own NotFound unless the caller can see what the request names."""
    for type_, id_ in filter(None, (finding.resource, finding.port)):
        if id_ and type_ in BY_TYPE and (getter := BY_TYPE[type_].getter):
            request.once(getter, id_)


def following(type_: str) -> tuple[Link, ...]:
    """The links by which a lock holds a resource of this type."""
    return BY_TYPE[type_].held + ((locked_ports.LOCKED_PORT,) if type_ == "port" else ())


def changeable(waiver_type: str) -> set[str]:
    """The names that a waiver of that type can allow: of the resource, and of what follows it."""
    names = {api.ALLOW_DELETE}
    for protected in ALL:
        parents = {protected.type, *(link.parent_type for link in protected.links)}
        if waiver_type in parents or waiver_type not in api.TAGGABLE_TYPES:
            names.update(protected.other_attributes)
            for collection, definition in attributes.RESOURCES.items():
                if re.fullmatch(protected.collections or f"{protected.type}s", collection):
                    # That is where a sub-resource has its attributes.
                    fields = definition.get("parameters", definition)
                    names.update(name for name in fields if fields[name].get("allow_put"))
    return names
