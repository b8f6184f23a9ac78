"""Load a resource once for both Neutron's policy check and our comparison.

Before an update, Neutron loads the whole resource and keeps the few fields that
policy needs. Loading it a second time would add a fifth to a router's update.
Pecan does that for networks, subnets and ports, and an older controller for routers.
"""

from __future__ import annotations

import contextlib
import types
from collections.abc import Callable, Collection, Mapping
from typing import Any

from neutron_lib.db import api as db_api
from neutron_lib.db import utils as db_utils
from oslo_serialization import jsonutils

from nova_port_lock.neutron import changes, conf, database, exceptions, rules, upstream
from nova_port_lock.neutron.guards import gate
from nova_port_lock.neutron.guards.refusals import Resource
from nova_port_lock.patching import Call, Wrapper

_TYPES = ("network", "subnet", "port", "router", "floatingip")
# On the request's context, so that the copy ends with the request.
_KEPT = "_port_lock_prefetched"


def _may_be_compared(
    context: Any, type_: str, changed: Collection[str] | None, settings: rules.Settings
) -> bool:
    """`changed` is None for an action, such as add_extraroutes."""
    harmless = settings.writable if type_ == "port" else changes.LABELS
    return (
        settings.path_mode is not rules.Mode.OFF
        and (changed is None or not harmless.issuperset(changed))
        and not gate.is_service(context, settings)
    )


# The getter's own retry does nothing inside our transaction.
@db_api.retry_db_errors
def _load_causally(context: Any, load: Callable[[], Any]) -> Any:
    with db_api.CONTEXT_READER.independent.using(context) as session:
        database.connection(session)
        return load()


def _load_and_keep(context: Any, resource: Resource, load: Callable[[], Any], fields: Any) -> Any:
    # The guard will meet a lagging node too, and the gate knows what each mode does then.
    with contextlib.suppress(exceptions.PortLockUnavailable):
        whole = _load_causally(context, load)
        setattr(context, _KEPT, {resource: whole})
        return db_utils.resource_fields(dict(whole), fields)
    return db_utils.resource_fields(load(), fields)


def in_pecan(settings: conf.LiveSettings) -> Wrapper:
    def wrapper(call: Call) -> Any:
        context, type_, controller = call["neutron_context"], call["resource"], call["controller"]
        if call["method"] != "PUT" or type_ not in _TYPES or call["parent_id"]:
            return call.proceed()
        changed = [name for body in upstream.request_state().get("resources", ()) for name in body]
        if not _may_be_compared(context, type_, changed, settings.current):
            return call.proceed()

        def show(context: Any, id_: str, fields: list[str]) -> Any:
            resource = Resource(type_, id_)
            return _load_and_keep(
                context, resource, lambda: controller.plugin_shower(context, id_), fields
            )

        stand_in = types.SimpleNamespace(resource_info=controller.resource_info, plugin_shower=show)
        return call.proceed(controller=stand_in)

    return wrapper


def in_older_controller(settings: conf.LiveSettings) -> Wrapper:
    def wrapper(call: Call) -> Any:
        request, type_, fields = call["request"], call["self"].resource, call["field_list"]
        if request.method != "PUT" or type_ not in _TYPES or call["parent_id"]:
            return call.proceed()
        # Only an update names fields, and its body has been validated by now.
        changed = jsonutils.loads(request.body)[type_] if fields else None
        if not _may_be_compared(request.context, type_, changed, settings.current):
            return call.proceed()
        resource = Resource(type_, call["id"])
        return _load_and_keep(
            request.context, resource, lambda: call.proceed(field_list=None), fields
        )

    return wrapper


def kept_or_read(
    context: Any, resource: Resource, read: Callable[[Any, str | None], Mapping[str, Any]]
) -> Mapping[str, Any]:
    """The copy that this request began with, or else what the plugin's getter gives."""
    kept: dict[Resource, Mapping[str, Any]] = getattr(context, _KEPT, {})
    return kept.get(resource) or read(context, resource.id)
