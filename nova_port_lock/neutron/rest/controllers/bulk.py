"""/v2.0/port-locks/bulk: many locks in one request, for the sync.

These routes pass by Neutron's hooks, which check policy and quota for each lock.
So they serve only a service that policy allows the action on every lock. Anyone
else gets a 403, and has the ordinary routes.
"""

from __future__ import annotations

import types
from collections.abc import Callable

import pecan
from neutron_lib import rpc
from neutron_lib.api import attributes
from neutron_lib.context import Context
from webob import exc

from nova_port_lock import api
from nova_port_lock.neutron import conf, exceptions, upstream
from nova_port_lock.neutron.db import locks
from nova_port_lock.neutron.gate import callers, rules
from nova_port_lock.neutron.rest import fields, lock_bodies, role_rules
from nova_port_lock.neutron.upstream import Body


def _items(names: tuple[str, ...]) -> list[Body]:
    """The request's list, each item of which must have exactly these fields."""
    items = fields.sent_body().get(api.COLLECTION)
    if not (
        items
        and isinstance(items, list)
        and all(isinstance(item, dict) and item.keys() == set(names) for item in items)
    ):
        raise exceptions.InvalidPortLock(
            cause=f"{api.COLLECTION} must be a list of objects with {', '.join(names)}"
        )
    lock_bodies.check_batch_size(items)
    for name, value in (field for item in items for field in item.items()):
        if isinstance(value, str) and len(value) > api.MAX_REASON:
            raise exceptions.InvalidPortLock(
                cause=f"{name} is longer than {api.MAX_REASON} characters"
            )
    return items


def _notifier(context: Context) -> Callable[[str, Body], None]:
    """Sends what Neutron's hooks would have, so that consumers see no difference."""
    notifier, redacted = rpc.get_notifier("network"), context.redacted_copy()
    # oslo.messaging asks for this copy at each message, and making it checks policy.
    sender = types.SimpleNamespace(redacted_copy=lambda: redacted)
    return lambda event, payload: notifier.info(sender, f"{api.RESOURCE}.{event}", payload)


def _list(context: Context) -> Body:
    page = locks.following(context, pecan.request.GET.get("marker", ""), api.BULK_PAGE)
    return {api.COLLECTION: [lock._asdict() for lock in page]}


def _create(context: Context) -> Body:
    items, notify = _items(api.Lock._fields), _notifier(context)
    definition = attributes.AttributeInfo(attributes.RESOURCES[api.COLLECTION])
    for item in items:
        definition.convert_values(item)
        lock_bodies.check_storable(item)
    notify("create.start", {api.COLLECTION: items})
    stored = locks.put(context, tuple(map(api.Lock.from_body, items)))
    notify("create.end", {api.COLLECTION: list(map(lock_bodies.shown, stored.values()))})
    pecan.response.status = 201
    return {"created": len(stored)}


def _delete(context: Context) -> Body:
    revisions = tuple((item["id"], item[api.REVISION]) for item in _items(("id", api.REVISION)))
    deleted, notify = locks.delete_unchanged(context, revisions), _notifier(context)
    for lock in deleted:
        named = {f"{api.RESOURCE}_id": lock.id}
        notify("delete.start", named)
        notify("delete.end", {api.RESOURCE: lock_bodies.shown(lock), **named})
    return {"deleted": [lock.id for lock in deleted]}


_ROUTES = {
    ("GET", "list"): (rules.GET_LOCK, _list),
    ("POST", "create"): (rules.CREATE_LOCK, _create),
    ("POST", "delete"): (rules.DELETE_LOCK, _delete),
}


class BulkController:
    def __init__(self, settings: conf.Settings) -> None:
        self._settings = settings

    @upstream.expose()
    def _default(self, *rest: str) -> Body:
        route = _ROUTES.get((pecan.request.method, "/".join(rest)))
        if route is None:
            raise exc.HTTPNotFound()
        action, serve = route
        context = upstream.callers_context()
        # Each answer tells something of the locks, so each needs the right to read them.
        if not all(self._allowed_for_all(context, each) for each in {action, rules.GET_LOCK}):
            raise exceptions.PortLockBulkNotAllowed(action=action)
        return serve(context)

    def _allowed_for_all(self, context: Context, action: str) -> bool:
        return (
            callers.is_service(context, self._settings)
            and locks.visible_project(context) is None
            # The real check also reloads the policy file, and looks at the token's scope.
            and callers.may(context, action, None)
            and role_rules.allows(action, upstream.policy_rules(), context.roles)
        )
