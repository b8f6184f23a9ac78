"""Work out which plugin's method Neutron would call for a request, without calling it."""

from __future__ import annotations

import dataclasses
import urllib.parse
from typing import NamedTuple

from neutron_lib import constants, exceptions
from webob import exc

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.db import ports
from nova_port_lock.neutron.guards.declaration import Operation
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.upstream import Body, Getter

_ACTIONS = {"POST": "create", "PUT": "update", "DELETE": "delete"}
METHODS = tuple(_ACTIONS)
_NO_ROUTE = "Neutron has no such route."
# To show one of these would create it.
_NEVER_LOADED = ("auto_allocated_topology",)


class _Step(NamedTuple):
    """A collection in a path, and the id that follows it."""

    controller: upstream.Controller
    id: str | None


@dataclasses.dataclass(frozen=True)
class Routed:
    operation: Operation
    # As Neutron names them in a body and in its policy.
    resource: str
    rule_to_show: str
    collection: str
    # What Neutron checks its policy against, one for each resource that is sent.
    targets: list[Body]
    # The project of the resource in the path, or of its parent. None for a new resource.
    project_id: str | None


def _steps(path: str) -> tuple[list[_Step], list[str]]:
    """The collections that the path names, and the words after them."""
    words = path.strip("/").split("/")
    if len(words) > 1 and upstream.is_path_prefix(words[0]):
        del words[0]
    steps: list[_Step] = []
    parent = ""
    while words and len(steps) < 2 and (controller := upstream.find_controller(parent + words[0])):
        steps.append(_Step(controller, words[1] if len(words) > 1 else None))
        words, parent = words[2:], f"{controller.resource}/"
    return steps, words


def _load(request: Request, step: _Step, *parent_id: str | None) -> Body:
    controller = step.controller
    if step.id is None or controller.resource in _NEVER_LOADED:
        return {}
    if controller.resource == "binding":
        # Neutron's own getter refuses to run in a transaction.
        if not ports.has_binding(request.context, parent_id[0], step.id):
            raise exceptions.NotFound()
        return {}
    return request.once(
        Getter(controller.plugin_handlers["show"], controller.plugin), step.id, *parent_id
    )


def route(request: Request, method: str, path: str, body: Body | None) -> Routed | None:
    """None for a route with a controller of its own, such as the tags', which we never guard.

    Raises as Neutron would, for a body that it rejects or a resource that the caller can't see.
    """
    path = urllib.parse.unquote(path.partition("?")[0]).removesuffix(".json").rstrip("/")
    steps, rest = _steps(path)
    if not steps:
        raise exc.HTTPNotFound(_NO_ROUTE)
    (controller, id_), parent = steps[-1], steps[0] if len(steps) > 1 else None
    owner = _load(request, parent) if parent else {}
    if not isinstance(controller, upstream.CollectionsController):
        return None
    parent_ids = {f"{controller.parent}_id": parent.id} if parent else {}
    is_action = len(rest) == 1 and upstream.action_at(method, path) == rest[0]
    handler = rest[0] if is_action else controller.plugin_handlers[_ACTIONS[method]]
    is_plain = not rest and (id_ is None) == (method == "POST")
    if not (is_action or is_plain) or not hasattr(controller.plugin, handler):
        raise exc.HTTPNotFound(_NO_ROUTE)
    current = _load(request, steps[-1], *parent_ids.values())

    resource, collection = controller.resource, controller.collection
    if resource.startswith("alias_") and "qos_policy_id" in current:
        owner = request.once(Getter("get_policy", controller.plugin), current["qos_policy_id"])
    arguments: list[object] = [] if id_ is None else [id_]
    keywords: Body = dict(parent_ids)
    sent: list[Body] = [{}]
    if is_action:
        arguments += [] if body is None else [body]
        sent = [each if isinstance(each := (body or {}).get(resource), dict) else {}]
    elif method != "DELETE":
        creates = method == "POST"
        body = upstream.prepare_request_body(
            request.context, body, creates, resource, controller.resource_info, allow_bulk=creates
        )
        in_bulk = collection in body
        handler += "_bulk" * (in_bulk and hasattr(controller.plugin, f"{handler}_bulk"))
        keywords[collection if in_bulk else resource] = body
        sent = [item[resource] for item in body.get(collection, [body])]
    elif body is not None:
        raise exc.HTTPBadRequest("A DELETE takes no body.")

    project_id = current.get("project_id", owner.get("project_id"))
    caller = dict.fromkeys(("project_id", "tenant_id"), project_id or request.context.project_id)
    parents = {f"{constants.EXT_PARENT_PREFIX}_{name}": parent_ids[name] for name in parent_ids}
    targets = [caller | parent_ids | parents | current | item for item in sent]
    if method == "PUT":
        targets[0][constants.ATTRIBUTES_TO_UPDATE] = list(sent[0])
    operation = Operation(controller.plugin, handler, tuple(arguments), keywords, current)
    return Routed(
        operation, resource, controller.plugin_handlers["show"], collection, targets, project_id
    )
