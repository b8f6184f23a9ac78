"""The resources that the Port Lock tab lists, and what the user may do about each."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator
from importlib import metadata

from django.http import HttpRequest
from django.utils.text import capfirst
from openstack_dashboard import policy

from nova_port_lock import api, sdk
from nova_port_lock.dashboard import clients, resources, terms
from nova_port_lock.dashboard.resources import NamedResource

_ORDER = (
    *("network", "subnet", "router", "port", "security_group", "address_group"),
    *("floatingip", "port_forwarding"),
)
# How the rules for tags end, in Horizon's copy of Neutron's policy.
_TAG_RULE = "_{}:tags" if int(metadata.version("horizon").partition(".")[0]) >= 27 else "_{}s_tags"


@dataclasses.dataclass(frozen=True)
class Row:
    id: str
    type: str
    # Whether the tag frees it from this lock, on itself or on its parent.
    exempt: bool
    resource: NamedResource
    # Whose page shows it, if it has none of its own.
    shown_with: NamedResource | None = None
    # Another project's, which the instance uses but its lock can't hold.
    foreign: bool = False

    @property
    def kind(self) -> str:
        return str(capfirst(terms.noun(self.type)))

    @property
    def name(self) -> str:
        return self.resource.name

    @property
    def tagged(self) -> bool:
        return api.EXEMPT_TAG in self.resource.fields.get("tags", ())

    @property
    def follows_parent(self) -> bool:
        """Whether only another resource's tag or waiver can free it."""
        if self.type == "port":
            return bool(self.resource.fields.get("device_owner", "network:").startswith("network:"))
        return self.type not in api.TAGGABLE_TYPES

    def may_toggle(self, request: HttpRequest) -> bool:
        """Whether the user may set the tag, or clear it if it is set."""
        if not self.resource.fields or self.type not in api.TAGGABLE_TYPES:
            return False
        if not self.tagged and (self.follows_parent or self.foreign):
            return False
        rule = ("delete" if self.tagged else "update") + _TAG_RULE.format(self.type)
        target = {"project_id": self.resource.fields["project_id"]}
        return bool(policy.check([("network", rule)], request, target))

    def set_exempt(self, request: HttpRequest, exempt: bool) -> None:
        resource = sdk.PathResource.of_type(self.type).existing(id=self.id, tags=[])
        change = resource.add_tag if exempt else resource.remove_tag
        change(clients.network(request), api.EXEMPT_TAG)


def _in_order(found: Iterable[Row]) -> list[Row]:
    places = {kind: place for place, kind in enumerate(_ORDER)}
    return sorted(found, key=lambda each: (places.get(each.type, len(places)), each.name))


def of(request: HttpRequest, keys: Iterable[resources.Key]) -> list[Row]:
    found = resources.load(request, keys).values()
    return [Row(each.id, each.type, False, each) for each in found]


def ports(request: HttpRequest, lock: sdk.PortLock) -> list[Row]:
    return of(request, (("port", id_) for id_ in lock.port_ids(clients.network(request))))


def _with_gateways(found: list[Row]) -> Iterator[Row]:
    """Neutron may hide a gateway's port from its router's owner. Then the router speaks for it."""
    known = [each.resource.fields for each in found if each.type == "port"]
    shown = {port["device_id"] for port in known if port.get("device_owner") == resources.GATEWAY}
    routers = [
        each
        for each in found
        if each.resource.fields.get("external_gateway_info") and each.id not in shown
    ]
    for router in routers:
        gateway = NamedResource(
            "port", f"gateway-{router.id}", resources.gateway_name(router.name), {}
        )
        yield Row(gateway.id, "port", router.exempt, gateway, router.resource)
    yield from (
        each for each in found if not routers or each.type != "port" or each.resource.fields
    )


def path(request: HttpRequest, server_id: str) -> list[Row]:
    entries = sdk.PortLock.existing(id=server_id).path(clients.network(request))
    loaded = resources.load(request, ((each.type, each.id) for each in entries))
    # An address group has no page, so it leads to a security group that names it.
    groups = {
        rule.get("remote_address_group_id"): each
        for each in loaded.values()
        for rule in each.fields.get("security_group_rules", ())
    }
    found = [Row(e.id, e.type, e.is_exempt, loaded[e.id], groups.get(e.id)) for e in entries]
    return _in_order(_with_gateways(found))


def with_foreign(request: HttpRequest, held: list[Row], own_ports: list[Row]) -> list[Row]:
    """The path, and what the ports use that isn't on it because another project owns it."""
    used: set[resources.Key] = set()
    for port in filter(None, (each.resource.fields for each in own_ports)):
        used.add(("network", port["network_id"]))
        used.update(("subnet", ip["subnet_id"]) for ip in port["fixed_ips"])
        used.update(("security_group", group) for group in port.get("security_groups", ()))
    foreign = of(request, used - {(each.type, each.id) for each in held})
    return _in_order([*held, *(dataclasses.replace(each, foreign=True) for each in foreign)])


def tagged(request: HttpRequest, project_id: str) -> list[Row]:
    """All of a project's resources that have the tag."""
    found = sdk.tagged_resources(clients.network(request), project_id=project_id)
    return _in_order(of(request, ((kind, each.id) for kind in found for each in found[kind])))
