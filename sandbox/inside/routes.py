"""Load a service's API and list its writing routes as JSON: routes.py PROJECT OUTPUT CONFIG..."""

from __future__ import annotations

import json
import os
import re
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_WRITING = ("POST", "PUT", "PATCH", "DELETE")


def _name(method: str, path: str) -> str:
    """Parameters are named differently from one router or release to the next."""
    path = re.sub(r"\{[^}]*\}|:\([^)]*\)", "{id}", path)
    return f"{method} /{path.strip('/')}"


def _older_routes(application: Any) -> Iterator[str]:
    """The extensions' middleware answers first, and leaves the rest to pecan."""
    from neutron.api.v2 import base

    for route in application._router.mapper.matchlist:
        # Most routes have a twin that ends in ".json".
        path = re.sub(r"\.:\(format\)$|\{\.format\}$", "", route.routepath)
        controller, action = route.defaults["controller"], route.defaults["action"]
        controller = getattr(controller, "controller", controller)
        # The mapper has create, update and delete for every collection, handled or not.
        if isinstance(controller, base.Controller):
            handler = controller._plugin_handlers.get(action, action)
            handled = hasattr(controller.plugin, handler)
        else:
            handled = hasattr(controller, action)
        methods = (route.conditions or {}).get("method", _WRITING)
        yield from (_name(method, path) for method in methods if handled and method in _WRITING)


def _methods(controller: Any) -> set[str]:
    """The writing methods that a pecan controller's `index` doesn't turn away."""
    handlers = getattr(getattr(controller, "index", None), "_pecan", {}).get("generic_handlers", {})
    return {m for m in _WRITING if m in handlers and handlers[m].__name__ != "not_supported"}


def _pecan_routes() -> Iterator[str]:
    from neutron import manager
    from neutron.pecan_wsgi.controllers import resource, utils

    running = manager.NeutronManager.get_instance()
    controllers = running.resource_controller_mappings
    prefixes = {
        collection: prefix
        for prefix, collections in running.path_prefix_resource_mappings.items()
        for collection in collections
    }
    for key, controller in controllers.items():
        if isinstance(controller, utils.ShimCollectionsController):
            continue  # It only forwards to one of the older controllers.
        parent, _, collection = key.rpartition("/")
        if parent:
            # Pecan's copy of a sub-resource, which the middleware has under its full path.
            if collection in _sub_resources():
                continue
            collection = f"{parent}s/{{id}}/{collection}"
        path = f"{prefixes.get(collection, '')}/{collection}"
        if not isinstance(controller, resource.CollectionsController):
            yield from (_name(method, path) for method in _methods(controller))
            continue
        handlers = controller.plugin_handlers
        for method, action, suffix in (
            ("POST", "create", ""),
            ("PUT", "update", "/{id}"),
            ("DELETE", "delete", "/{id}"),
        ):
            if hasattr(controller.plugin, handlers[action]):
                yield _name(method, path + suffix)
        for action, method in dict(controller._member_actions).items():
            if method in _WRITING:
                yield _name(method, f"{path}/{{id}}/{action}")


def _sub_resources() -> set[str]:
    from neutron.api import extensions

    resources = extensions.PluginAwareExtensionManager.get_instance().get_resources()
    return {each.collection for each in resources if each.parent}


def _neutron(files: list[str]) -> set[str]:
    """Neutron's own pipeline with its plugins. No worker starts, so OVN needn't be there."""
    from neutron.api import extensions
    from neutron.common import config
    from neutron.db.migration.models import head
    from neutron_lib.db import api as db_api

    config.register_common_config_options()
    config.init([f"--config-file={path}" for path in files])
    config.setup_logging()
    head.get_metadata().create_all(db_api.CONTEXT_WRITER.get_engine())
    application = config.load_paste_app("neutron")["/v2.0"]
    while not isinstance(application, extensions.ExtensionMiddleware):
        application = application.application
    return {*_older_routes(application), *_pecan_routes()}


def _nova(files: list[str]) -> set[str]:
    """Each action is a route of its own, named after its key in the body."""
    from nova import config, objects

    objects.register_all()
    config.parse_args(["nova", *(f"--config-file={path}" for path in files)])
    from nova.api.openstack.compute import routes

    found = set()
    for path, methods in routes.ROUTE_LIST:
        for method, (make_resource, action) in (
            {} if isinstance(methods, str) else methods
        ).items():
            if method in _WRITING and action == "action":
                found |= {f"{_name(method, path)} {key}" for key in make_resource().wsgi_actions}
            elif method in _WRITING:
                found.add(_name(method, path))
    return found


if __name__ == "__main__":
    project, output, *files = sys.argv[1:]
    try:
        listed = {"neutron": _neutron, "nova": _nova}[project](files)
        Path(output).write_text(json.dumps(sorted(listed)))
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    # The plugins' threads would keep the process alive.
    os._exit(0)
