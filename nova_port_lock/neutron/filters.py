"""The filters for the locks that hold a resource, or depend on it. Internal."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from neutron_lib.context import Context
from neutron_lib.db import utils as db_utils

from nova_port_lock import api
from nova_port_lock.neutron import exceptions
from nova_port_lock.neutron.db import models as model
from nova_port_lock.neutron.guards import path, resources

_LINKS = {
    **{name: resources.BY_TYPE[name.removesuffix("_id")].held for name in api.HOLDER_FILTERS},
    api.DEPENDS_ON: resources.EVERY_LINK,
}


def as_ids(context: Context, filters: Mapping[str, Any]) -> dict[str, Any]:
    """The filters, with each of ours turned into the ids of the locks that it finds."""
    plain = {name: values for name, values in filters.items() if name not in _LINKS}
    own_only = db_utils.model_query_scope_is_project(context, model.PortLock)
    project_id = (context.project_id or "") if own_only else None
    for name in filters.keys() & _LINKS.keys():
        values = set(filters[name])
        if len(values) > api.MAX_FILTER_VALUES:
            raise exceptions.InvalidPortLock(
                cause=f"{name} has {len(values)} values, and the limit is {api.MAX_FILTER_VALUES}"
            )
        ids = path.servers_behind(context, _LINKS[name], values, project_id, name != api.DEPENDS_ON)
        plain["id"] = sorted(ids.intersection(plain.get("id", ids)))
    return plain
