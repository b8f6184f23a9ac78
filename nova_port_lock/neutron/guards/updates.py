"""The rule that most held resources share: no attribute changes, except the harmless ones."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection, Mapping
from typing import Any

from nova_port_lock.neutron import changes, messages
from nova_port_lock.neutron.guards import path, prefetch
from nova_port_lock.neutron.guards.refusals import OnPath, Resource


def if_held_and_changed(
    context: Any,
    resource: Resource,
    links: tuple[path.Link, ...],
    request: Mapping[str, Any],
    harmless: Collection[str],
    read: Callable[[Any, str | None], Mapping[str, Any]],
) -> OnPath | None:
    """`read` is the plugin's getter. An attribute that we have never heard of counts as harmful."""
    request = {name: value for name, value in request.items() if name not in harmless}
    held = path.if_held(context, resource, links, "") if request else None
    if held is None:
        return None
    changed = changes.harmful_changes(request, prefetch.kept_or_read(context, resource, read))
    return (
        dataclasses.replace(held, consequence=messages.cannot_change(changed)) if changed else None
    )
