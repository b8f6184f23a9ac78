"""The plugin's methods for /v2.0/port-lock-events."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sa
from neutron_lib.context import Context
from neutron_lib.db import utils as db_utils

from nova_port_lock import api
from nova_port_lock.neutron import conf, exceptions
from nova_port_lock.neutron.db import events as store
from nova_port_lock.neutron.db import locks, reads
from nova_port_lock.neutron.db.models import events
from nova_port_lock.neutron.db.reads import Condition, Page
from nova_port_lock.neutron.gate import callers, rules
from nova_port_lock.neutron.guards import path, resources
from nova_port_lock.neutron.rest import lists
from nova_port_lock.neutron.rest.fields import choice, moment, timestamp
from nova_port_lock.neutron.upstream import Body


def _body(stored: store.StoredEvent, fields: list[str] | None) -> Body:
    body = stored.event._asdict() | {
        "id": stored.id,
        "attributes": stored.event.attributes.split(),
        "request_id": stored.request_id,
        "count": stored.repeats,
        "first_at": timestamp(stored.first_at),
        "last_at": timestamp(stored.last_at),
    }
    del body["parent_id"]
    return dict(db_utils.resource_fields(body, fields))


def _ids(name: str, filters: Body) -> set[str]:
    ids = {reads.comparable(id_.lower()) or "" for id_ in filters[name]}
    if len(ids) > api.MAX_FILTER_VALUES:
        raise exceptions.InvalidField(name, f"it may have {api.MAX_FILTER_VALUES} values at most")
    return ids


def _on_resources(ids: set[str]) -> Iterator[Condition]:
    """The events on these, and on what follows them, such as a group's rules that are gone."""
    for id_ in ids:
        yield from (events.c.resource_id == id_, events.c.parent_id == id_)


def _of_servers(context: Context, ids: set[str]) -> list[Condition]:
    """An event names one holder only, so add those on all that these locks hold now."""
    readable = [
        lock
        for lock in locks.among(context, ids)
        if callers.may(context, rules.GET_EVENT, lock.project_id)
    ]
    links = resources.held_links() + resources.WITH_PORT
    ways = [way for each in path.ways_from(context, links, readable).values() for way in each]
    # What follows several parents is recorded under any one of them.
    shared = {way.resource.id for way in ways if way.link.shared}
    named: dict[str, Iterable[str | None]] = {
        "server": ids,
        "parent_id": {way.parent.id for way in ways},
        "resource_id": shared,
    }
    return [events.c[column] == id_ for column in named for id_ in named[column]]


def _conditions(filters: Body) -> Iterator[Condition]:
    for outcome in filters.get("outcome", ()):
        choice("outcome", outcome, api.OUTCOMES)
    for name in filters.keys() & {
        "id",
        "project_id",
        "tenant_id",
        "outcome",
        "resource_id",
        "user_id",
    }:
        column = events.c[name.replace("tenant", "project")]
        yield column.in_(list(map(reads.comparable, filters[name])))
    for text in filters.get("since", ()):
        yield store.since(moment("since", text))


class EventsMixin:
    settings: conf.LiveSettings

    def get_port_lock_event(
        self, context: Context, id: str, fields: list[str] | None = None
    ) -> Body:
        stored = store.find(context, id, self.settings.current.event_retention_days)
        if stored is None or not callers.may(context, rules.GET_EVENT, stored.project_id):
            raise exceptions.PortLockEventNotFound(id=id)
        return _body(stored, fields)

    def get_port_lock_events(
        self, context: Context, filters: Body, fields: list[str] | None = None, **paging: Any
    ) -> list[Body]:
        lists.require_complete_if_asked(api.EVENTS)
        page, days = Page(**paging), self.settings.current.event_retention_days
        conditions = list(_conditions(filters))
        conditions += lists.readable(context, rules.GET_EVENT, events.c.project_id)
        alternatives: list[Condition] = [sa.true()]
        if "resource" in filters:
            alternatives = list(_on_resources(_ids("resource", filters)))
        if "server" in filters:
            conditions.append(sa.or_(*alternatives))
            alternatives = _of_servers(context, _ids("server", filters))
        after = lists.marked(
            context, rules.GET_EVENT, page, lambda id_: store.find(context, id_, days)
        )
        found = store.search(context, conditions, alternatives, page, after, days)
        return [_body(stored, fields) for stored in found]
