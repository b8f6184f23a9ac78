"""The plugin's methods for /v2.0/port-lock-waivers."""

from __future__ import annotations

import datetime
import difflib
import types
import uuid
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from neutron_lib import constants
from neutron_lib.context import Context
from neutron_lib.db import utils as db_utils
from oslo_utils import timeutils, uuidutils

from nova_port_lock import api
from nova_port_lock.neutron import conf, exceptions
from nova_port_lock.neutron.db import owners as subjects
from nova_port_lock.neutron.db import ports as lookup
from nova_port_lock.neutron.db import waivers as store
from nova_port_lock.neutron.gate import callers as authority
from nova_port_lock.neutron.gate import nova_api
from nova_port_lock.neutron.guards import resources
from nova_port_lock.neutron.guards.findings import Scope
from nova_port_lock.neutron.guards.holders import LinkedHolders
from nova_port_lock.neutron.rest.controllers import records
from nova_port_lock.neutron.rest.controllers.records import Body, InvalidField
from nova_port_lock.neutron.rest.policies import waivers as policies
from nova_port_lock.neutron.waivers.model import PortLockWaiver
from nova_port_lock.neutron.waivers.waiver import Waiver

_SHOWN = (
    *("id", "project_id", "resource_type", "resource_id", "user_id", "reason"),
    *("granted_by", "created_by"),
)


def _body(row: Any, fields: list[str] | None = None, admin_reasons: bool = True) -> Any:
    body = {name: getattr(row, name) for name in _SHOWN}
    if row.granted_by == "admin" and not admin_reasons:
        body["reason"] = None
    body["allow"] = row.allow and row.allow.split()
    body |= {name: records.timestamp(getattr(row, name)) for name in ("created_at", "expires_at")}
    return db_utils.resource_fields(body, fields)


def _resource_id(wanted: Body, resource_type: str) -> str | None:
    if resource_type != "cloud":
        return records.identifier(wanted, "resource_id")
    if wanted["resource_id"] is not None:
        raise InvalidField("resource_id", "it must be null for the cloud")
    return None


def _allow(names: object, resource_type: str) -> str | None:
    if names is None:
        return None
    if not (names and isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise InvalidField("allow", "it must be a list of one or more names, or null for anything")
    known = resources.changeable(resource_type)
    for name in set(names) - known:
        close = difflib.get_close_matches(name[:64], known, n=1)
        hint = f"Did you mean {close[0]}" if close else f"Use one of {', '.join(sorted(known))}"
        raise InvalidField("allow", f"a waiver of a {resource_type} has no {name[:64]!a}. {hint}")
    return " ".join(sorted(set(names)))


def _user_id(wanted: Body, context: Context) -> str | None:
    if wanted["user_id"] is constants.ATTR_NOT_SPECIFIED:
        return context.user_id or ""
    return None if wanted["user_id"] is None else records.identifier(wanted, "user_id")


def _expires_at(seconds: object, now: datetime.datetime) -> datetime.datetime | None:
    if seconds is None:
        return None
    if type(seconds) is not int or not 1 <= seconds <= api.MAX_WAIVER_SECONDS:
        raise InvalidField(
            "expires_in",
            f"it must be 1 to {api.MAX_WAIVER_SECONDS} whole seconds, or null to stand for ever",
        )
    return now + datetime.timedelta(seconds=seconds)


def _moment(field: str, text: str) -> Any:
    try:
        return timeutils.normalize_time(timeutils.parse_isotime(text))
    except (ValueError, OverflowError):
        raise InvalidField(field, "it must be a time such as 2026-11-01T00:00:00Z") from None


def _conditions(filters: dict[str, Any]) -> Iterator[Any]:
    """For the filters that are no column. They are taken out of `filters`."""
    live = store.is_live(timeutils.utcnow())
    yield sa.or_(*(~live if ended else live for ended in set(filters.pop("ended", [False]))))
    for text in filters.pop("created_after", ()):
        yield PortLockWaiver.created_at >= _moment("created_after", text)
    for text in filters.pop("created_before", ()):
        yield PortLockWaiver.created_at < _moment("created_before", text)


def _project(context: Context, project_id: str) -> subjects.Subject:
    """Neutron has no list of projects, so an id must look like Keystone's, or be in use here."""
    if project_id == context.project_id or store.knows_project(context, project_id):
        return subjects.Subject(project_id, project_id)
    if not uuidutils.is_uuid_like(project_id):
        raise InvalidField(
            "resource_id", "it must be a project's id. Find that with: openstack project show NAME"
        )
    project_id = uuid.UUID(project_id).hex
    return subjects.Subject(project_id, project_id)


def _unlocked_server(context: Context, server_id: str) -> subjects.Subject | None:
    """Its ports may be protected as ports in use. But a port never says whose the server is."""
    if not uuidutils.is_uuid_like(server_id):
        return None
    server_id = str(uuid.UUID(server_id))
    if authority.is_admin(context):
        return subjects.Subject(server_id, nova_api.project_of(context, server_id))
    has_ports = lookup.ports_of_server(context, server_id, context.project_id)
    return subjects.Subject(server_id, context.project_id) if has_ports else None


def _subject(context: Context, type_: str, id_: str | None) -> subjects.Subject | None:
    if id_ is None:
        return subjects.Subject(None, None)
    if type_ == "project":
        return _project(context, id_)
    found = subjects.find(context, type_, id_)
    return _unlocked_server(context, id_) if type_ == "server" and not found else found


def _warning(context: Context, row: Body) -> str | None:
    waiver = Waiver(*(row[field] for field in Waiver._fields))
    if waiver.passes_admins_locks:
        return None
    if waiver.resource_type in api.TAGGABLE_TYPES:
        links = resources.following(waiver.resource_type)
        holders = LinkedHolders(context, links, waiver.resource_id)
        holder = holders.first([Scope(owners_only=True)])
        server = holder.server if holder and holder.project_id == waiver.project_id else None
    else:
        one = waiver.resource_id if waiver.resource_type == "server" else None
        server = store.locked_by_admin(context, waiver.project_id, one)
    advice = "Ask an admin" if waiver.granted_by == "owner" else "For that, name a user"
    return server and (
        f"An admin locked server {server}, and this waiver doesn't pass an admin's lock. {advice}."
    )


class WaiversMixin:
    """Neutron has checked policy for the caller's own project, or for the stored waiver."""

    settings: conf.LiveSettings

    def create_port_lock_waiver(self, context: Context, port_lock_waiver: Body) -> Any:
        return self.create_port_lock_waiver_bulk(context, {api.WAIVERS: [port_lock_waiver]})[0]

    def create_port_lock_waiver_bulk(self, context: Context, port_lock_waivers: Body) -> Any:
        rows = tuple(
            self._row(context, each[api.WAIVER]) for each in port_lock_waivers[api.WAIVERS]
        )
        # First, so that no error comes after the write.
        warnings = [_warning(context, row) for row in rows]
        store.add(context, rows, self.settings.current.waiver_retention_days)
        return [
            _body(types.SimpleNamespace(**row)) | {"warning": warning}
            for row, warning in zip(rows, warnings)
        ]

    def _row(self, context: Context, wanted: Body) -> Body:
        now = timeutils.utcnow().replace(microsecond=0)
        resource_type = records.choice(wanted, "resource_type", api.WAIVER_TYPES)
        resource_id = _resource_id(wanted, resource_type)
        row = {
            "id": str(uuid.uuid4()),
            "resource_type": resource_type,
            "allow": _allow(wanted["allow"], resource_type),
            "user_id": _user_id(wanted, context),
            "reason": records.reason(wanted),
            "granted_by": authority.NAMES[authority.is_admin(context)],
            "created_by": context.user_id or "",
            "created_at": now,
            "expires_at": _expires_at(wanted["expires_in"], now),
            "revoked": False,
        }
        if resource_type == "cloud" and row["granted_by"] != "admin":
            raise exceptions.PortLockWaiverNeedsAdmin()
        subject = _subject(context, resource_type, resource_id)
        if subject is None or not authority.may(context, policies.CREATE, subject.project_id):
            raise exceptions.PortLockResourceNotFound(type=resource_type, id=resource_id)
        return row | {"resource_id": subject.id, "project_id": subject.project_id}

    def get_port_lock_waiver(self, context: Context, id: str, fields: Any = None) -> Any:
        row = store.get(context, id, self.settings.current.waiver_retention_days)
        if not authority.may(context, policies.GET, row.project_id):
            raise exceptions.PortLockWaiverNotFound(id=id)
        return _body(row, fields, authority.may_everywhere(context, policies.GET_ADMIN_REASON))

    def get_port_lock_waivers(
        self, context: Context, filters: Body | None = None, fields: Any = None, **page: Any
    ) -> list[Body]:
        authority.require_complete_if_asked(api.WAIVERS)
        filters = dict(filters or {})
        kept = store.is_kept(self.settings.current.waiver_retention_days)
        conditions = (kept, *_conditions(filters))
        found = records.search(context, PortLockWaiver, policies.GET, conditions, filters, **page)
        admin_reasons = authority.may_everywhere(context, policies.GET_ADMIN_REASON)
        return [_body(row, fields, admin_reasons) for row in found]

    def delete_port_lock_waiver(self, context: Context, id: str) -> None:
        store.revoke(context, id)
