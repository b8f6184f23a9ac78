"""Put the guards in front of the plugins that this Neutron runs.

Wrapping is needed because an error in a callback doesn't stop the other
subscribers: the DNS driver would delete its records all the same.
"""

from __future__ import annotations

import functools
from typing import Any

from neutron_lib.api import extensions
from oslo_policy import policy

from nova_port_lock import api
from nova_port_lock.neutron import conf, exceptions, upstream
from nova_port_lock.neutron.gate import decision as gate
from nova_port_lock.neutron.gate import tagging
from nova_port_lock.neutron.guards import resources
from nova_port_lock.neutron.guards.resources import ports
from nova_port_lock.patching import Call, Wrapper


def _explain_denied_delete(settings: conf.LiveSettings) -> Wrapper:
    """Neutron 29's policy gives a member a bare 403 first. Say why, if we'd refuse too."""

    def wrapper(call: Call) -> Any:
        try:
            return call.proceed()
        except policy.PolicyNotAuthorized as error:
            denial = error
        # Outside the handler, or oslo.log would append the denial to our log line.
        if port_id := upstream.port_being_deleted(call["state"]):
            delete = Call({"context": upstream.callers_context(None), "id": port_id}, call.proceed)
            gate.check(ports.DELETE, delete, settings.current, denied_by_policy=True)
        raise denial

    return wrapper


def _add_refusal_data(call: Call) -> Any:
    """Not in `detail`, which neutronclient appends to a string."""
    body, error = call.proceed(), call["e"]
    return {**body, api.REFUSAL_DATA: error.data} if isinstance(error, exceptions.Refused) else body


def install(settings: conf.LiveSettings) -> None:
    for protected in resources.ALL:
        for entrance in protected.entrances:
            plugin = upstream.find_owner(entrance.target)
            extension = entrance.extension or protected.extension
            if plugin and (not extension or extensions.is_extension_supported(plugin, extension)):
                check = functools.partial(gate.check, entrance)
                entrance.target.wrap(plugin, gate.guarded(check, settings))
    for target, wrapper in {
        upstream.ROUTE_REQUEST: upstream.remember_request,
        upstream.ENFORCE_POLICY: _explain_denied_delete(settings),
        upstream.ERROR_BODY: _add_refusal_data,
        **tagging.wrappers(),
    }.items():
        target.wrap(upstream.find_owner(target), wrapper)
