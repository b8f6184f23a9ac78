"""/v2.0/port-locks/bulk: many locks in one request, for the sync.

These routes pass by Neutron's hooks, which check policy and quota for each lock.
So they serve only a service that policy allows the action on every lock. Anyone
else gets a 403, and has the ordinary routes.
"""

from __future__ import annotations

from typing import Any

import pecan
from neutron_lib.api import attributes
from neutron_lib.db import utils as db_utils
from webob import exc

from nova_port_lock import api
from nova_port_lock.neutron import exceptions, upstream
from nova_port_lock.neutron.bulk_notifications import Notifier
from nova_port_lock.neutron.db import locks as store
from nova_port_lock.neutron.db import models as model
from nova_port_lock.neutron.gate import decision as gate
from nova_port_lock.neutron.rest import fields as validation
from nova_port_lock.neutron.rest.policies import by_roles as blanket
from nova_port_lock.neutron.rest.policies import locks as policies

_Body = dict[str, Any]


def _items(fields: tuple[str, ...]) -> list[_Body]:
    """The request's list, each item of which must have exactly these fields."""
    validation.check_body_length(pecan.request.content_length or 0)
    try:
        items = pecan.request.json[api.COLLECTION]
    except (ValueError, KeyError, TypeError):
        items = None
    wanted = set(fields)
    if not (
        items
        and isinstance(items, list)
        and all(isinstance(item, dict) and item.keys() == wanted for item in items)
    ):
        raise exceptions.InvalidPortLock(
            cause=f"{api.COLLECTION} must be a list of objects with {', '.join(fields)}"
        )
    validation.check_batch_size(items)
    for item in items:
        validation.check_field_lengths(item)
    return items


class BulkController:
    def __init__(self, plugin: Any) -> None:
        self._plugin = plugin

    @upstream.expose()
    def _default(self, *path: str) -> _Body:
        routes = {
            ("GET", "list"): (policies.GET, self._list),
            ("POST", "create"): (policies.CREATE, self._create),
            ("POST", "delete"): (policies.DELETE, self._delete),
        }
        route = routes.get((pecan.request.method, "/".join(path)))
        if route is None:
            raise exc.HTTPNotFound()
        action, serve = route
        context = upstream.callers_context(None)
        # Each answer tells something of the locks, so each needs the right to read them.
        if not all(self._allowed_for_all(context, each) for each in {action, policies.GET}):
            raise exceptions.PortLockBulkNotAllowed(action=action)
        return serve(context)

    def _allowed_for_all(self, context: Any, action: str) -> bool:
        return (
            gate.is_service(context, self._plugin.settings.current)
            and not db_utils.model_query_scope_is_project(context, model.PortLock)
            # The real check also reloads the policy file, and looks at the token's scope.
            and upstream.check_policy(
                context, action, {"project_id": ""}, pluralized=api.COLLECTION
            )
            and blanket.allows(action, upstream.policy_rules(), context.roles)
        )

    def _list(self, context: Any) -> _Body:
        marker = pecan.request.GET.get("marker", "")
        page = store.page(context, marker, api.BULK_PAGE)
        return {api.COLLECTION: [dict(zip(api.Lock._fields, lock)) for lock in page]}

    def _create(self, context: Any) -> _Body:
        items = _items(api.Lock._fields)
        definition = attributes.AttributeInfo(attributes.RESOURCES[api.COLLECTION])
        for item in items:
            definition.convert_values(item)
            validation.check_storable(item)
        notifier = Notifier(context)
        notifier.creating(items)
        stored = store.put(context, tuple(map(api.Lock.from_body, items)))
        notifier.created(stored.values())
        pecan.response.status = 201
        return {"created": len(stored)}

    def _delete(self, context: Any) -> _Body:
        revisions = tuple((item["id"], item[api.REVISION]) for item in _items(("id", api.REVISION)))
        deleted = store.delete_unchanged(context, revisions)
        Notifier(context).deleted(deleted)
        return {"deleted": [lock["id"] for lock in deleted]}
