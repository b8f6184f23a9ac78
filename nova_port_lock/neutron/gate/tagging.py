"""Log who sets and removes the tag lock-exempt."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable

from nova_port_lock import api
from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.gate import record
from nova_port_lock.patching import Call, Target, Wrapper

# "set", "remove", or None for a call that leaves the tag alone.
_Effect = Callable[[Call], "str | None"]


_get_tags = upstream.Getter("get_tags", "TAG")


def _replace_all(call: Call) -> str | None:
    wanted = api.EXEMPT_TAG in call.arguments.get("body", {}).get("tags", ())
    tags = _get_tags(call["context"], call["resource"], call["resource_id"])["tags"]
    return None if wanted == (api.EXEMPT_TAG in tags) else "set" if wanted else "remove"


_EFFECTS: dict[Target, _Effect] = {
    upstream.ADD_TAG: lambda call: "set" if call["tag"] == api.EXEMPT_TAG else None,
    upstream.ADD_TAGS: lambda call: "set" if api.EXEMPT_TAG in call["body"]["tags"] else None,
    upstream.REMOVE_TAG: lambda call: "remove" if call["tag"] == api.EXEMPT_TAG else None,
    upstream.REPLACE_TAGS: _replace_all,
    upstream.REMOVE_TAGS: _replace_all,
}


def _logged(effect: _Effect, call: Call) -> object:
    resource_type, action = call["resource"].removesuffix("s"), None
    if resource_type in api.TAGGABLE_TYPES:
        # A log line is no reason to fail a request. If the fault is real, Neutron meets it too.
        with contextlib.suppress(Exception):
            action = effect(call)
    result = call.proceed()
    if action:
        named = {"resource_type": resource_type, "resource": call["resource_id"]}
        record.log_line(api.TAG_LINE, call["context"], action=action, **named)
    return result


def _created(call: Call) -> object:
    """Of the resources that take the tag, only a port takes tags in its create request."""
    result = call.proceed()
    for port in result if isinstance(result, list) else [result]:
        if api.EXEMPT_TAG in port.get("tags", ()):
            named = {"resource_type": "port", "resource": port["id"]}
            record.log_line(api.TAG_LINE, call["context"], action="set", **named)
    return result


def wrappers() -> dict[Target, Wrapper]:
    return {upstream.CREATE_PORT: _created, upstream.CREATE_PORTS: _created} | {
        target: functools.partial(_logged, effect)
        for target, effect in _EFFECTS.items()
        # Neutron 24 has no route that adds several.
        if target is not upstream.ADD_TAGS or hasattr(upstream.find_owner(target), target.name)
    }
