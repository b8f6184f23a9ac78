"""openstacksdk resources for port locks, their path and Neutron's settings.

Wherever a method takes a session, pass a connection's network proxy, `conn.network`.
"""

from __future__ import annotations

import collections
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from openstack import exceptions, resource
from openstack.common import tag

from nova_port_lock import api

__all__ = [
    "LockedPort",
    "PathEntry",
    "PathResource",
    "PortLock",
    "PortLockSettings",
    "in_batches",
    "resources_of",
]

# As many ids as fit well within the 8 KiB that servers allow a URL.
_IDS_PER_REQUEST = 100
_LOCK_FILTERS = (
    *("id", "device_id", "project_id", "tenant_id", "locked_by", "reason", api.REVISION),
    *api.HOLDER_FILTERS,
    *("fields", "sort_key", "sort_dir", "limit", "marker", "page_reverse"),
)
_LIST_OPTIONS = ("paginated", "base_path", "microversion", "headers", "max_items")


class PathEntry(resource.Resource):
    """One resource on a locked server's path. Needs the port-lock-path extension."""

    resources_key = "path"
    base_path = api.PATH + "/%(lock_id)s/path"
    allow_list = True

    lock_id = resource.URI("lock_id")
    #: network, subnet, router, port, security_group, address_group, port_forwarding or floatingip.
    type = resource.Body("type")
    #: Whether the tag lock-exempt frees it, on itself or on its parent.
    is_exempt = resource.Body("exempt", type=bool)


class PathResource(resource.Resource, tag.TagMixin):
    """The name, owner and tags of a resource on a path.

    The SDK's own classes won't do: in its release 3.0, most can't be listed by id.
    """

    allow_list = True
    _query_mapping = resource.QueryParameters("id", "fields")

    project_id = resource.Body("project_id")
    device_owner = resource.Body("device_owner")
    floating_ip_address = resource.Body("floating_ip_address")

    @property
    def label(self) -> str:
        """What a person would call it. Empty if it has only an id."""
        return self.name or self.floating_ip_address or self.device_owner or ""


def _path_resource(kind: str) -> type[PathResource]:
    where = {"resources_key": f"{kind}s", "base_path": f"/{kind.replace('_', '-')}s"}
    return type(PathResource.__name__, (PathResource,), where)


# No port forwardings: they can be listed only under their floating IP, and have no name.
_PATH_RESOURCES = {
    kind: _path_resource(kind)
    for kind in (
        *("network", "subnet", "router", "port"),
        *("security_group", "address_group", "floatingip"),
    )
}


class LockedPort(resource.Resource):
    """What ties a port to its lock. The SDK's own Port can't filter by `locked`."""

    resources_key = "ports"
    base_path = "/ports"
    allow_list = True
    _query_mapping = resource.QueryParameters(
        "id", "device_id", "network_id", "project_id", "fields", api.LOCKED
    )

    device_id = resource.Body("device_id")
    device_owner = resource.Body("device_owner")
    project_id = resource.Body("project_id")
    trunk_details = resource.Body("trunk_details", type=dict)

    @classmethod
    def matching(cls, session: Any, **filters: Any) -> list[LockedPort]:
        """The locked ports with this `id`, `device_id`, `network_id` or `project_id`."""
        fields = ["id", "device_id", "device_owner", "project_id", "trunk_details"]
        return list(cls.list(session, locked=True, fields=fields, **filters))

    @property
    def subport_ids(self) -> list[str]:
        return [subport["port_id"] for subport in (self.trunk_details or {}).get("sub_ports", [])]


class PortLock(resource.Resource):
    """Neutron's copy of one server's lock. Its id is the server's."""

    resource_key = api.RESOURCE
    resources_key = api.COLLECTION
    base_path = api.PATH
    allow_list = True
    allow_fetch = True
    allow_delete = True
    _query_mapping = resource.QueryParameters(*_LOCK_FILTERS)

    device_id = resource.Body("device_id")
    project_id = resource.Body("project_id")
    #: owner, admin or None.
    locked_by = resource.Body("locked_by")
    reason = resource.Body("reason")
    created_at = resource.Body("created_at")
    revision = resource.Body(api.REVISION)

    @classmethod
    def list(cls, session: Any, **params: Any) -> Iterator[PortLock]:  # type: ignore[override]
        """The locks that match. An unknown filter is an error, where the SDK would list all."""
        unknown = sorted(params.keys() - {*_LOCK_FILTERS, *_LIST_OPTIONS})
        if unknown:
            raise exceptions.InvalidResourceQuery(
                f"Port locks have no filter {', '.join(unknown)}. "
                f"Use one of: {', '.join(_LOCK_FILTERS)}."
            )
        return super().list(session, **params)

    def port_ids(self, session: Any) -> Sequence[str]:
        """The ports that the lock covers, each followed by its subports."""
        ports = LockedPort.matching(session, device_id=self.id, project_id=self.project_id)
        return [port_id for port in ports for port_id in (port.id, *port.subport_ids)]

    def path(self, session: Any) -> Sequence[PathEntry]:
        """The server's path, whether or not Neutron enforces it."""
        return [*PathEntry.list(session, lock_id=self.id)]


class PortLockSettings(resource.Resource):
    """The version and the modes of the Neutron half. Its release 1.0 answers 404."""

    resource_key = api.SETTINGS
    base_path = api.SETTINGS_PATH
    allow_fetch = True

    version = resource.Body("version")
    #: Each is off, audit or enforce.
    in_use_protection = resource.Body("in_use_protection")
    path_protection = resource.Body("path_protection")

    @classmethod
    def read(cls, session: Any) -> PortLockSettings:
        return cls().fetch(session, requires_id=False)


def in_batches(ids: Iterable[str]) -> Iterator[list[str]]:
    """The ids, in lists short enough for one request's `id` filter."""
    distinct = sorted(set(ids))
    for start in range(0, len(distinct), _IDS_PER_REQUEST):
        yield distinct[start : start + _IDS_PER_REQUEST]


def resources_of(session: Any, path: Iterable[PathEntry]) -> dict[str, PathResource]:
    """The resources behind these entries, by id, with one request for each type.

    Port forwardings are left out, as is whatever the caller may not read.
    """
    wanted = collections.defaultdict(list)
    for entry in path:
        if entry.type in _PATH_RESOURCES:
            wanted[entry.type].append(entry.id)
    fields = ["id", "name", "project_id", "tags", "device_owner", "floating_ip_address"]
    return {
        found.id: found
        for kind, ids in wanted.items()
        for batch in in_batches(ids)
        for found in _PATH_RESOURCES[kind].list(session, id=batch, fields=fields)
    }
