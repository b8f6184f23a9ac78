"""openstacksdk resources for port locks, their path, waivers, address locks and the settings.

Wherever a method takes a session, pass a connection's network proxy, `conn.network`.
"""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from openstack import exceptions, resource
from openstack.common import tag

from nova_port_lock import api

__all__ = [
    "AddressLock",
    "LockedPort",
    "PathEntry",
    "PathResource",
    "PortLock",
    "PortLockSettings",
    "PortLockWaiver",
    "Refusal",
    "in_batches",
    "refusal_of",
    "resources_of",
    "tagged_resources",
]

# As many ids as fit well within the 8 KiB that servers allow a URL.
_IDS_PER_REQUEST = 100
_PAGING = ("fields", "sort_key", "sort_dir", "limit", "marker", "page_reverse")
_LOCK_FILTERS = (
    *("id", "device_id", "project_id", "tenant_id", "locked_by", "reason", api.REVISION),
    *(*api.HOLDER_FILTERS, api.DEPENDS_ON, *_PAGING),
)
_WAIVER_FILTERS = (
    *("id", "resource_type", "resource_id", "project_id", "user_id", "created_by", "granted_by"),
    *("ended", "created_after", "created_before", *_PAGING),
)
_ADDRESS_LOCK_FILTERS = ("id", "resource_type", "resource_id", "project_id", "locked_by", *_PAGING)
_LIST_OPTIONS = ("paginated", "base_path", "microversion", "headers", "max_items")
_PATH_RESOURCE_FIELDS = ("id", "name", "project_id", "tags", "device_owner", "floating_ip_address")


def _require_filters(noun: str, params: Mapping[str, object], known: Sequence[str]) -> None:
    """The SDK would drop an unknown filter, and list everything."""
    if unknown := sorted(params.keys() - {*known, *_LIST_OPTIONS}):
        raise exceptions.InvalidResourceQuery(
            f"{noun} have no filter {', '.join(unknown)}. Use one of: {', '.join(known)}."
        )


def _require_all_projects(session: Any, path: str) -> None:
    """A request of its own, as the SDK's release 3.0 can't send a header with a list."""
    one_id = {"limit": 1, "fields": "id"}
    response = session.get(path, params=one_id, headers={api.COMPLETE_HEADER: "true"})
    exceptions.raise_from_response(response)


class PathEntry(resource.Resource):
    """One resource on a locked server's path. Needs the port-lock-path extension."""

    resources_key = "path"
    base_path = api.PATH + "/%(lock_id)s/path"
    allow_list = True

    lock_id = resource.URI("lock_id")
    #: Neutron's name for one such resource, such as network, security_group or floatingip.
    type = resource.Body("type")
    #: Whether the tag lock-exempt frees it, on itself or on its parent.
    is_exempt = resource.Body("exempt", type=bool)


class PathResource(resource.Resource, tag.TagMixin):
    """The name, owner and tags of a resource on a path.

    The SDK's own classes won't do: in its release 3.0, most can't be listed by id.
    """

    allow_list = True
    _query_mapping = resource.QueryParameters("id", "fields", "project_id", "tags")

    project_id = resource.Body("project_id")
    device_owner = resource.Body("device_owner")
    floating_ip_address = resource.Body("floating_ip_address")

    @property
    def label(self) -> str:
        """What a person would call it. Empty if it has only an id."""
        return self.name or self.floating_ip_address or self.device_owner or ""


@functools.cache
def _path_resource(kind: str) -> type[PathResource]:
    where = {"resources_key": f"{kind}s", "base_path": f"/{kind.replace('_', '-')}s"}
    return type(PathResource.__name__, (PathResource,), where)


def _resources(session: Any, kind: str, **filters: object) -> Iterator[PathResource]:
    # A 404 means that Neutron has no such collection. Port forwardings, for one, can be listed
    # only under their floating IP, and have no name.
    with contextlib.suppress(exceptions.NotFoundException):
        query: dict[str, Any] = {"fields": _PATH_RESOURCE_FIELDS, **filters}
        yield from _path_resource(kind).list(session, **query)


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
    def list(  # type: ignore[override]
        cls, session: Any, *, all_projects: bool = False, **params: Any
    ) -> Iterator[PortLock]:
        """The locks that match. An unknown filter is an error, where the SDK would list all.

        With `all_projects`, a caller who would see only a part gets a ForbiddenException.
        """
        _require_filters("Port locks", params, _LOCK_FILTERS)
        if all_projects:
            _require_all_projects(session, cls.base_path)
        return super().list(session, **params)

    def port_ids(self, session: Any) -> Sequence[str]:
        """The ports that the lock covers, each followed by its subports."""
        ports = LockedPort.matching(session, device_id=self.id, project_id=self.project_id)
        return [port_id for port in ports for port_id in (port.id, *port.subport_ids)]

    def path(self, session: Any) -> Sequence[PathEntry]:
        """The server's path, whether or not Neutron enforces it."""
        return [*PathEntry.list(session, lock_id=self.id)]


class PortLockWaiver(resource.Resource):
    """Lets someone make a change that a lock would refuse. Needs the port-lock-waiver extension.

    A field that is left out gets its default. One that is given as None is sent as null, which
    for `user_id` means anyone, and for `expires_in` a standing waiver. `delete` ends it.
    """

    resource_key = api.WAIVER
    resources_key = api.WAIVERS
    base_path = api.WAIVER_PATH
    allow_create = True
    allow_list = True
    allow_fetch = True
    allow_delete = True
    _query_mapping = resource.QueryParameters(*_WAIVER_FILTERS)

    #: One of api.WAIVER_TYPES.
    resource_type = resource.Body("resource_type")
    resource_id = resource.Body("resource_id")
    #: A list of what may change. None allows anything.
    allow = resource.Body("allow")
    user_id = resource.Body("user_id")
    reason = resource.Body("reason")
    #: Seconds. Only for `create`.
    expires_in = resource.Body("expires_in")
    expires_at = resource.Body("expires_at")
    project_id = resource.Body("project_id")
    created_at = resource.Body("created_at")
    created_by = resource.Body("created_by")
    #: owner or admin.
    granted_by = resource.Body("granted_by")

    @classmethod
    def list(  # type: ignore[override]
        cls, session: Any, *, all_projects: bool = False, **params: Any
    ) -> Iterator[PortLockWaiver]:
        """The live waivers that match, unless `ended` says otherwise. See PortLock.list."""
        _require_filters("Waivers", params, _WAIVER_FILTERS)
        if all_projects:
            _require_all_projects(session, cls.base_path)
        return super().list(session, **params)


class AddressLock(resource.Resource):
    """Keeps a resource's address from being released. Needs the address-lock extension."""

    resource_key = api.ADDRESS_LOCK
    resources_key = api.ADDRESS_LOCKS
    base_path = api.ADDRESS_LOCK_PATH
    allow_create = True
    allow_list = True
    allow_fetch = True
    allow_delete = True
    _query_mapping = resource.QueryParameters(*_ADDRESS_LOCK_FILTERS)

    #: One of api.ADDRESS_LOCK_TYPES.
    resource_type = resource.Body("resource_type")
    resource_id = resource.Body("resource_id")
    reason = resource.Body("reason")
    project_id = resource.Body("project_id")
    #: owner or admin.
    locked_by = resource.Body("locked_by")
    created_by = resource.Body("created_by")
    created_at = resource.Body("created_at")

    @classmethod
    def list(  # type: ignore[override]
        cls, session: Any, *, all_projects: bool = False, **params: Any
    ) -> Iterator[AddressLock]:
        """The address locks that match. See PortLock.list."""
        _require_filters("Address locks", params, _ADDRESS_LOCK_FILTERS)
        if all_projects:
            _require_all_projects(session, cls.base_path)
        return super().list(session, **params)


class PortLockSettings(resource.Resource):
    """The version and the modes of the Neutron half. Its release 1.0 answers 404."""

    resource_key = api.SETTINGS
    base_path = api.SETTINGS_PATH
    allow_fetch = True

    version = resource.Body("version")
    #: Each is off, audit or enforce.
    in_use_protection = resource.Body("in_use_protection")
    path_protection = resource.Body("path_protection")
    #: Release 1.1 has no such option, and always enforces.
    port_protection = resource.Body("port_protection", default="enforce")
    #: None if the modes apply to all. Whoever can't see all projects finds at most their own.
    enforced_projects = resource.Body("enforced_projects")
    #: Whose locks the tag passes: all, owner or none.
    tag_passes = resource.Body("tag_passes", default="all")
    #: None where there are no waivers.
    waiver_retention_days = resource.Body("waiver_retention_days")

    @classmethod
    def read(cls, session: Any) -> PortLockSettings:
        return cls().fetch(session, requires_id=False)

    def modes_for(self, project_id: str) -> dict[str, str]:
        """The three modes by their names, as they apply to that project's servers."""
        enforced = self.enforced_projects is None or project_id.lower() in self.enforced_projects
        names = ("port_protection", "in_use_protection", "path_protection")
        modes = {name: getattr(self, name) for name in names}
        return {
            name: "audit" if mode == "enforce" and not enforced else mode
            for name, mode in modes.items()
        }


@dataclasses.dataclass(frozen=True)
class Refusal:
    """Why Neutron refused a request. None stands for what the caller may not read.

    A Neutron half older than waivers gives only `type` and `message`.
    """

    #: One of api.REFUSALS.
    type: str
    message: str
    #: lock, in_use or address_lock.
    holder: str | None = None
    server: str | None = None
    port: str | None = None
    address_lock: str | None = None
    locked_by: str | None = None
    reason: str | None = None
    #: How many servers' locks are in the way. 101 means more than 100.
    locks: int | None = None
    resource_type: str | None = None
    resource: str | None = None
    action: str | None = None
    attributes: Sequence[str] = ()
    #: Each has a `type`, and what that step needs.
    ways_out: Sequence[Mapping[str, Any]] = ()

    def waiver(self, reason: str) -> PortLockWaiver | None:
        """The waiver that the refusal offers, ready for `create`. None if it offers none."""
        for way in self.ways_out:
            if way["type"] == "waiver":
                fields = {name: way[name] for name in ("resource_type", "resource_id", "allow")}
                return PortLockWaiver(reason=reason, **fields)
        return None


def refusal_of(error: BaseException) -> Refusal | None:
    """The refusal behind an exception from the SDK or keystoneauth. None for any other error."""
    response: Any = getattr(error, "response", None)
    try:
        body = response.json()["NeutronError"]
        kind, message, data = body["type"], body["message"], body.get(api.REFUSAL_DATA) or {}
    except (AttributeError, LookupError, TypeError, ValueError):
        return None
    if kind not in api.REFUSALS:
        return None
    # A later Neutron half may send more.
    known = {field.name for field in dataclasses.fields(Refusal)} & data.keys()
    return Refusal(**{**{name: data[name] for name in known}, "type": kind, "message": message})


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
        wanted[entry.type].append(entry.id)
    return {
        found.id: found
        for kind, ids in wanted.items()
        for batch in in_batches(ids)
        for found in _resources(session, kind, id=batch)
    }


def tagged_resources(
    session: Any, *, project_id: str | None = None, all_projects: bool = False
) -> dict[str, list[PathResource]]:
    """What has the tag lock-exempt, by its type.

    With `all_projects`, a caller who would see only a part gets a ForbiddenException. A Neutron
    half older than waivers can't tell, and answers 404.
    """
    if all_projects:
        exceptions.raise_from_response(session.get(f"{api.SETTINGS_PATH}/complete"))
    filters = {"tags": api.EXEMPT_TAG, **({"project_id": project_id} if project_id else {})}
    return {kind: list(_resources(session, kind, **filters)) for kind in api.TAGGABLE_TYPES}
