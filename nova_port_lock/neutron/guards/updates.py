"""The rules that most held resources share: no delete, and no change but the harmless ones."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import sqlalchemy as sa
from neutron_lib import constants

from nova_port_lock.neutron.db import reads
from nova_port_lock.neutron.guards import changes
from nova_port_lock.neutron.guards.findings import Finding, Resource
from nova_port_lock.neutron.guards.links import Link
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.upstream import Body, Getter, subnets

_MODES = [constants.IPV6_SLAAC, constants.DHCPV6_STATELESS]
# Whether a subnet gives a port its address unasked.
IS_AUTOMATIC = subnets.c.ipv6_address_mode.in_(_MODES) | subnets.c.ipv6_ra_mode.in_(_MODES)
_KEEPING_ADDRESSES = sa.select(subnets.c.id).where(
    subnets.c.id.in_(reads.IDS),
    IS_AUTOMATIC,
    # With a delegated prefix, an address that is left out goes.
    sa.func.coalesce(subnets.c.subnetpool_id, "") != constants.IPV6_PD_POOL_ID,
)


def cannot_change(attributes: Collection[str]) -> str:
    return f"its {', '.join(sorted(attributes))} can't be changed"


def if_held(
    request: Request,
    resource: Resource,
    links: tuple[Link, ...],
    attributes: Collection[str] = (),
    consequence: str = "it can't be deleted",
) -> Iterator[Finding]:
    """With no `attributes`, the request is a delete."""
    if holders := request.holders(links, resource.id):
        yield Finding(resource, holders, frozenset(attributes), consequence)


def if_held_and_changed(
    request: Request,
    resource: Resource,
    links: tuple[Link, ...],
    update: Body,
    harmless: Collection[str],
    getter: Getter,
    *getter_arguments: object,
) -> Iterator[Finding]:
    """An attribute that we have never heard of counts as harmful."""
    update = {name: value for name, value in update.items() if name not in harmless}
    # In this order, so that only a write to a held resource costs a second load.
    if update and (holders := request.holders(links, resource.id)):
        current = request.once(getter, *(getter_arguments or [resource.id]))
        if changed := changes.harmful_changes(completed(request, update, current), current):
            yield Finding(resource, holders, changed, cannot_change(changed))


def completed(request: Request, update: Body, current: Body) -> Body:
    """A port's or a router's update, with the SLAAC addresses that Neutron keeps unasked."""
    if gateway := update.get(name := "external_gateway_info"):
        return {**update, name: completed_gateway(request, gateway, current[name])}
    if "fixed_ips" in update and current["device_owner"] not in constants.ROUTER_INTERFACE_OWNERS:
        return _with_kept(request, update, "fixed_ips", current)
    return update


def completed_gateway(request: Request, gateway: Body, current: Body | None) -> Body:
    # With no addresses at all, the gateway keeps those that it has.
    if current and isinstance(gateway, dict) and gateway.get("external_fixed_ips"):
        return _with_kept(request, gateway, "external_fixed_ips", current)
    return gateway


def _with_kept(request: Request, body: Body, name: str, current: Body) -> Body:
    try:
        entries = body[name]
        named = {entry.get("subnet_id") for entry in entries if entry.get("delete_subnet")}
        lost = changes.lost_addresses(entries, current[name])
    except changes.MALFORMED:
        return body
    candidates = [ip for ip in lost if ":" in ip["ip_address"] and ip["subnet_id"] not in named]
    if not candidates:
        return body
    subnet_ids = {ip["subnet_id"] for ip in candidates}
    keeping = reads.values(request.context, _KEEPING_ADDRESSES, ids=subnet_ids)
    return {**body, name: [*entries, *(ip for ip in candidates if ip["subnet_id"] in keeping)]}
