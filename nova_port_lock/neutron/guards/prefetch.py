"""Load a resource once for both Neutron's policy check and our comparison.

Before an update, Neutron loads the whole resource and keeps the few fields that
policy needs. Loading it a second time would add a quarter to a router's update.
"""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

import pecan
from neutron_lib.db import api as db_api
from neutron_lib.db import utils as db_utils

from nova_port_lock.neutron import changes, conf, database, exceptions, rules, upstream
from nova_port_lock.neutron.guards import gate
from nova_port_lock.neutron.guards.refusals import Resource
from nova_port_lock.patching import Call, Wrapper

_TYPES = ("network", "subnet", "router", "port")
_KEY = "port_lock_prefetched"


class _WholeShower:
    """Stands in for the request's controller, and keeps what its getter would drop."""

    def __init__(self, controller: Any, resource: Resource) -> None:
        self.resource_info = controller.resource_info
        self._show = controller.plugin_shower
        self._resource = resource

    def plugin_shower(self, context: Any, id: str, fields: list[str]) -> Any:
        whole = self._show(context, id)
        pecan.request.context[_KEY] = {self._resource: whole}
        return db_utils.resource_fields(dict(whole), fields)


def _may_be_compared(call: Call, settings: rules.Settings) -> bool:
    if call["method"] != "PUT" or call["resource"] not in _TYPES or call["parent_id"]:
        return False
    harmless = settings.writable if call["resource"] == "port" else changes.LABELS
    return (
        settings.path_mode is not rules.Mode.OFF
        and any(body.keys() - harmless for body in upstream.request_state().get("resources", ()))
        and not gate.is_service(call["neutron_context"], settings)
    )


# The getter's own retry does nothing inside our transaction.
@db_api.retry_db_errors
def _fetch_causally(call: Call) -> Any:
    shower = _WholeShower(call["controller"], Resource(call["resource"], call["resource_id"]))
    with db_api.CONTEXT_READER.independent.using(call["neutron_context"]) as session:
        database.connection(session)
        return call.proceed(controller=shower)


def keeping_the_whole(settings: conf.LiveSettings) -> Wrapper:
    def wrapper(call: Call) -> Any:
        if _may_be_compared(call, settings.current):
            # The guard will meet a lagging node too, and the gate knows what each mode does then.
            with contextlib.suppress(exceptions.PortLockUnavailable):
                return _fetch_causally(call)
        return call.proceed()

    return wrapper


def copy_of(resource: Resource) -> Mapping[str, Any] | None:
    """The resource as it was when this request began, if it was kept."""
    kept: dict[Resource, Mapping[str, Any]] = upstream.request_state().get(_KEY, {})
    return kept.get(resource)
