"""The plugin's methods for /v2.0/port-lock-waivers."""

from __future__ import annotations

import datetime
import difflib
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
from nova_port_lock.neutron.db import locks, models, owners, ports
from nova_port_lock.neutron.db import waivers as store
from nova_port_lock.neutron.db.reads import Condition, Page
from nova_port_lock.neutron.db.waivers import Waiver
from nova_port_lock.neutron.exceptions import InvalidField
from nova_port_lock.neutron.gate import callers, nova_api, rules
from nova_port_lock.neutron.guards import resources
from nova_port_lock.neutron.guards.findings import Scope
from nova_port_lock.neutron.guards.holders import LinkedHolders
from nova_port_lock.neutron.rest import lists
from nova_port_lock.neutron.rest.fields import choice, identifier, moment, reason, timestamp
from nova_port_lock.neutron.upstream import Body


def _body(waiver: Waiver, fields: list[str] | None = None, admin_reasons: bool = True) -> Body:
    body = waiver._asdict() | {
        "allow": waiver.allow and sorted(waiver.allow),
        "reason": waiver.reason if admin_reasons or waiver.granted_by != "admin" else None,
        "created_at": timestamp(waiver.created_at),
        "expires_at": timestamp(waiver.expires_at),
    }
    return dict(db_utils.resource_fields(body, fields))


def _allow(names: object, resource_type: str) -> frozenset[str] | None:
    if names is None:
        return None
    if not (names and isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise InvalidField("allow", "it must be a list of one or more names, or null for anything")
    known = resources.changeable(resource_type)
    for name in set(names) - known:
        close = difflib.get_close_matches(name[:64], known, n=1)
        hint = f"Did you mean {close[0]}" if close else f"Use one of {', '.join(sorted(known))}"
        raise InvalidField("allow", f"a waiver of a {resource_type} has no {name[:64]!a}. {hint}")
    return frozenset(names)


def _user_id(context: Context, wanted: object) -> str | None:
    if wanted is constants.ATTR_NOT_SPECIFIED:
        return context.user_id or ""
    return None if wanted is None else identifier("user_id", wanted)


def _expires_at(seconds: object, now: datetime.datetime) -> datetime.datetime | None:
    if seconds is None:
        return None
    # Not type:range, which takes true, "900" and 1.5.
    if type(seconds) is not int or not 1 <= seconds <= api.MAX_WAIVER_SECONDS:
        raise InvalidField(
            "expires_in",
            f"it must be 1 to {api.MAX_WAIVER_SECONDS} whole seconds, or null to stand for ever",
        )
    return now + datetime.timedelta(seconds=seconds)


def _project(context: Context, project_id: str) -> owners.Owned:
    """Neutron has no list of projects, so an id must be in use here, or look like Keystone's."""
    if project_id != context.project_id and not owners.has_ports(context, project_id):
        if not uuidutils.is_uuid_like(project_id):
            fix = "Find that with: openstack project show NAME"
            raise InvalidField("resource_id", f"it must be a project's id. {fix}")
        project_id = uuid.UUID(project_id).hex
    return owners.Owned(project_id, project_id)


def _server(context: Context, server_id: str) -> owners.Owned | None:
    if not uuidutils.is_uuid_like(server_id):
        return None
    server_id = str(uuid.UUID(server_id))
    if lock := locks.find(context, server_id):
        return owners.Owned(server_id, lock.project_id)
    # Its ports may be protected as ports in use. But a port never says whose the server is.
    if callers.is_admin(context):
        return owners.Owned(server_id, nova_api.project_of(context, server_id))
    has_ports = ports.of_server(context, server_id, context.project_id)
    return owners.Owned(server_id, context.project_id) if has_ports else None


def _named(context: Context, type_: str, wanted_id: object) -> owners.Owned:
    """What the waiver names, if the caller may waive it."""
    if type_ == "cloud":
        if wanted_id is not None:
            raise InvalidField("resource_id", "it must be null for the cloud")
        if not callers.is_admin(context):
            raise exceptions.PortLockWaiverNeedsAdmin()
        return owners.Owned(None, None)
    id_ = identifier("resource_id", wanted_id)
    if type_ in api.TAGGABLE_TYPES:
        found = owners.find(context, type_, id_)
    else:
        found = _project(context, id_) if type_ == "project" else _server(context, id_)
    if found is None or not callers.may(context, rules.CREATE_WAIVER, found.project_id):
        raise exceptions.PortLockResourceNotFound(type=type_, id=id_)
    return found


def _new(context: Context, wanted: Body) -> Waiver:
    type_ = choice("resource_type", wanted["resource_type"], api.WAIVER_TYPES)
    now = timeutils.utcnow().replace(microsecond=0)
    waiver = Waiver(
        resource_type=type_,
        resource_id=None,
        project_id=None,
        allow=_allow(wanted["allow"], type_),
        granted_by=callers.rank(context),
        user_id=_user_id(context, wanted["user_id"]),
        id=uuidutils.generate_uuid(),
        reason=reason(wanted["reason"]),
        created_by=context.user_id or "",
        created_at=now,
        expires_at=_expires_at(wanted["expires_in"], now),
    )
    named = _named(context, type_, wanted["resource_id"])
    return waiver._replace(resource_id=named.id, project_id=named.project_id)


def _warning(context: Context, waiver: Waiver) -> str | None:
    """A sentence, if an admin's lock holds what the waiver names, and it can't pass that."""
    if waiver.passes_admins_locks:
        return None
    if waiver.resource_type in api.TAGGABLE_TYPES:
        protected = resources.BY_TYPE[waiver.resource_type]
        links = protected.held + protected.with_port
        holder = LinkedHolders(context, links, waiver.resource_id).first([Scope(owners_only=True)])
        server = holder.server if holder and holder.project_id == waiver.project_id else None
    else:
        one = waiver.resource_id if waiver.resource_type == "server" else None
        server = locks.one_by_admin(context, waiver.project_id, one)
    advice = "Ask an admin" if waiver.granted_by == "owner" else "For that, name a user"
    return server and (
        f"An admin locked server {server}, and this waiver doesn't pass an admin's lock. {advice}."
    )


def _conditions(filters: Body) -> Iterator[Condition]:
    """For the filters that are no column. They are taken out of `filters`."""
    live = store.is_live(timeutils.utcnow())
    yield sa.or_(*(~live if ended else live for ended in set(filters.pop("ended", [False]))))
    for text in filters.pop("created_after", ()):
        yield models.waivers.c.created_at >= moment("created_after", text)
    for text in filters.pop("created_before", ()):
        yield models.waivers.c.created_at < moment("created_before", text)


class WaiversMixin:
    """Neutron has checked policy for the caller's own project, or for the stored waiver."""

    settings: conf.LiveSettings

    def create_port_lock_waiver(self, context: Context, port_lock_waiver: Body) -> Body:
        return self.create_port_lock_waiver_bulk(context, {api.WAIVERS: [port_lock_waiver]})[0]

    def create_port_lock_waiver_bulk(self, context: Context, port_lock_waivers: Body) -> list[Body]:
        new = tuple(_new(context, each[api.WAIVER]) for each in port_lock_waivers[api.WAIVERS])
        # First, so that no error comes after the write.
        bodies = [_body(waiver) | {"warning": _warning(context, waiver)} for waiver in new]
        store.add(context, new, self.settings.current.waiver_retention_days)
        return bodies

    def get_port_lock_waiver(
        self, context: Context, id: str, fields: list[str] | None = None
    ) -> Body:
        waiver = store.find(context, id, self.settings.current.waiver_retention_days)
        if waiver is None or not callers.may(context, rules.GET_WAIVER, waiver.project_id):
            raise exceptions.PortLockWaiverNotFound(id=id)
        return _body(waiver, fields, callers.may_everywhere(context, rules.GET_ADMIN_REASON))

    def get_port_lock_waivers(
        self, context: Context, filters: Body, fields: list[str] | None = None, **paging: Any
    ) -> list[Body]:
        lists.require_complete_if_asked(api.WAIVERS)
        filters, page, rule = dict(filters), Page(**paging), rules.GET_WAIVER
        if any(filters.get("ended", ())) and page.sorts == [("id", True)]:
            # These may be very many, and no index has a project's by id.
            page = page._replace(sorts=[("created_at", True), ("id", True)])
        page, days = page.along_an_index(), self.settings.current.waiver_retention_days
        conditions = list(_conditions(filters))
        conditions += lists.readable(context, rule, models.waivers.c.project_id)
        after = lists.marked(context, rule, page, lambda id_: store.find(context, id_, days))
        found = store.search(context.elevated(), conditions, filters, page, after, days)
        admin_reasons = callers.may_everywhere(context, rules.GET_ADMIN_REASON)
        return [_body(waiver, fields, admin_reasons) for waiver in found]

    def delete_port_lock_waiver(self, context: Context, id: str) -> None:
        store.revoke(context, id)
