"""What one lock holds, and what the user may do about each part."""

from __future__ import annotations

import dataclasses
from typing import Any

from django.utils.translation import gettext_lazy as _
from openstack_dashboard import policy
from openstack_dashboard.api import neutron

from nova_port_lock import api, sdk
from nova_port_lock.dashboard import locks
from nova_port_lock.text import printable

_KINDS = {
    "network": _("Network"),
    "subnet": _("Subnet"),
    "router": _("Router"),
    "port": _("Port"),
    "security_group": _("Security group"),
    "address_group": _("Address group"),
    "port_forwarding": _("Port forwarding"),
    "floatingip": _("Floating IP"),
}
_TAGGABLE = ("network", "subnet", "router", "port", "security_group", "floatingip")


@dataclasses.dataclass(frozen=True)
class Holding:
    id: str
    type: str
    exempt: bool
    # None if the user may not read it, or if it is a port forwarding.
    resource: sdk.PathResource | None

    @property
    def kind(self) -> Any:
        return _KINDS.get(self.type, self.type)

    @property
    def name(self) -> str:
        return printable(self.resource.label if self.resource else "") or self.id

    @property
    def follows_parent(self) -> bool:
        """Whether only another resource's tag can free it."""
        if self.type == "port":
            return self.resource is None or self.resource.device_owner.startswith("network:")
        return self.type not in _TAGGABLE

    def may_toggle(self, request: Any) -> bool:
        """Whether the user may set the tag, or clear it if it is set."""
        if self.resource is None or self.follows_parent:
            return False
        rule = f"{'delete' if self.exempt else 'update'}_{self.type}:tags"
        return bool(
            policy.check([("network", rule)], request, {"project_id": self.resource.project_id})
        )

    def set_exempt(self, request: Any, exempt: bool) -> None:
        assert self.resource is not None
        change = self.resource.add_tag if exempt else self.resource.remove_tag
        change(neutron.networkclient(request), api.EXEMPT_TAG)


def _holdings(request: Any, entries: list[sdk.PathEntry]) -> list[Holding]:
    found = sdk.resources_of(neutron.networkclient(request), entries)
    return [Holding(each.id, each.type, each.is_exempt, found.get(each.id)) for each in entries]


def ports(request: Any, lock: sdk.PortLock) -> list[Holding]:
    ids = lock.port_ids(neutron.networkclient(request))
    return _holdings(request, [sdk.PathEntry(id=id_, type="port", exempt=False) for id_ in ids])


def path(request: Any, server_id: str) -> list[Holding]:
    """Empty if Neutron has no paths."""
    if not locks.has_extension(request, api.PATH_ALIAS):
        return []
    entries = sdk.PortLock.existing(id=server_id).path(neutron.networkclient(request))
    order = {kind: place for place, kind in enumerate(_KINDS)}
    found = _holdings(request, list(entries))
    return sorted(found, key=lambda each: (order.get(each.type, len(order)), each.name))
