"""The rules that most held resources share: no delete, and no change but the harmless ones."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from nova_port_lock.neutron import messages
from nova_port_lock.neutron.guards import automatic_addresses, changes
from nova_port_lock.neutron.guards.declaration import Getter
from nova_port_lock.neutron.guards.findings import Finding, Resource
from nova_port_lock.neutron.guards.holders import LinkedHolders
from nova_port_lock.neutron.guards.links import Link
from nova_port_lock.neutron.guards.request import Request


def if_held(
    request: Request,
    resource: Resource,
    links: tuple[Link, ...],
    attributes: Collection[str] = (),
    consequence: str = "it can't be deleted",
) -> Iterator[Finding]:
    """With no `attributes`, the request is a delete."""
    if holders := LinkedHolders(request.context, links, resource.id):
        yield Finding(resource, holders, frozenset(attributes), consequence)


def if_held_and_changed(
    request: Request,
    resource: Resource,
    links: tuple[Link, ...],
    update: Mapping[str, Any],
    harmless: Collection[str],
    getter: Getter,
) -> Iterator[Finding]:
    """An attribute that we have never heard of counts as harmful."""
    update = {name: value for name, value in update.items() if name not in harmless}
    # In this order, so that only a write to a held resource costs a second load.
    if update and (holders := LinkedHolders(request.context, links, resource.id)):
        current = request.once(getter, resource.id)
        update = automatic_addresses.completed(request, update, current)
        if changed := changes.harmful_changes(update, current):
            yield Finding(resource, holders, changed, messages.cannot_change(changed))
