"""/v2.0/port-locks: the plugin's methods, and what Neutron's generic controller lacks."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pecan
import sqlalchemy as sa
from neutron_lib.api import converters
from neutron_lib.context import Context
from neutron_lib.db import api as db_api

from nova_port_lock import api
from nova_port_lock.neutron import conf, exceptions, upstream
from nova_port_lock.neutron.db import locks, models, ports
from nova_port_lock.neutron.db.locks import StoredLock
from nova_port_lock.neutron.db.reads import Condition, Page
from nova_port_lock.neutron.gate import callers, record, rules, states
from nova_port_lock.neutron.guards import path, resources
from nova_port_lock.neutron.guards.findings import Holder, Resource
from nova_port_lock.neutron.rest import lists, lock_bodies
from nova_port_lock.neutron.rest.controllers import bulk, check, preview, records
from nova_port_lock.neutron.rest.fields import choice
from nova_port_lock.neutron.upstream import Body


def _conditions(context: Context, filters: Body) -> Iterator[Condition]:
    """For the filters that are no column. They are taken out of `filters`."""
    for name in filters.keys() & {*api.HOLDER_FILTERS, api.DEPENDS_ON}:
        ids = set(filters.pop(name))
        if len(ids) > api.MAX_FILTER_VALUES:
            raise exceptions.InvalidPortLock(
                cause=f"{name} has {len(ids)} values, and the limit is {api.MAX_FILTER_VALUES}"
            )
        project_id, owned_only = locks.visible_project(context), name != api.DEPENDS_ON
        links = (
            resources.BY_TYPE[name.removesuffix("_id")].held
            if owned_only
            else resources.all_links()
        )
        servers = path.servers_behind(context, links, ids, project_id, owned_only)
        yield models.locks.c.id.in_(list(servers))
    if wanted := set(filters.pop(api.FOREIGN_PORTS, ())):
        yield sa.or_(
            *(ports.HAS_FOREIGN_PORT if has else ~ports.HAS_FOREIGN_PORT for has in wanted)
        )


class LocksMixin:
    settings: conf.LiveSettings

    def create_port_lock(self, context: Context, port_lock: Body) -> Body:
        return self.create_port_lock_bulk(context, {api.COLLECTION: [port_lock]})[0]

    def create_port_lock_bulk(self, context: Context, port_locks: Body) -> list[Body]:
        # Whatever the policy says: a Nova that can't pass a lock would shut itself out.
        if not callers.is_service(context, self.settings.current):
            raise exceptions.PortLockNeedsServiceRole()
        wanted = [api.Lock.from_body(item[api.RESOURCE]) for item in port_locks[api.COLLECTION]]
        stored = locks.put(context, tuple(wanted))
        return [lock_bodies.shown(stored[lock.device_id]) for lock in wanted]

    def get_port_lock(self, context: Context, id: str, fields: list[str] | None = None) -> Body:
        lock = locks.get(context, id)
        if api.PROTECTION not in (fields or ()):
            return lock_bodies.shown(lock, fields)
        return self._with_protection(context, [lock], fields)[0]

    def _with_protection(
        self, context: Context, found: Sequence[StoredLock], fields: list[str] | None
    ) -> list[Body]:
        projects = {lock.project_id for lock in found}
        one_project = next(iter(projects)) if len(projects) == 1 else None
        with db_api.CONTEXT_READER.using(context):
            of = states.Survey(context, self.settings.current, one_project).protection(found)
        return [lock_bodies.shown(lock, fields) | {api.PROTECTION: of[lock.id]} for lock in found]

    def get_port_locks(
        self, context: Context, filters: Body, fields: list[str] | None = None, **paging: Any
    ) -> list[Body]:
        lists.require_complete_if_asked(api.COLLECTION, scoped=True)
        filters, page = dict(filters), Page(**paging)
        wanted = {
            choice(api.PROTECTION, v, api.PROTECTIONS) for v in filters.pop(api.PROTECTION, ())
        }
        conditions = list(_conditions(context, filters))
        # No column has the protection, so a page by it is cut only afterwards.
        uncut = page._replace(limit=sys.maxsize) if wanted and page.limit else page
        found = locks.search(context, conditions, filters, uncut)
        if not (found and (wanted or api.PROTECTION in (fields or ()))):
            return [lock_bodies.shown(lock, fields) for lock in found]
        bodies = self._with_protection(context, found, fields)
        bodies = [body for body in bodies if not wanted or body[api.PROTECTION] in wanted]
        return bodies[-page.limit :] if page.limit and page.page_reverse else bodies[: page.limit]

    def delete_port_lock(self, context: Context, id: str, revision: str | None = None) -> None:
        settings = self.settings.current
        # Nova and the sync always name a revision; a person with Nova's account wouldn't.
        by_hand = revision is None or not callers.is_service(context, settings)
        lock = locks.find(context, id) if by_hand else None
        locks.delete(context, id, revision)
        if lock:
            server, holder = Resource("server", lock.id), Holder(lock.project_id, lock.id)
            met = record.Encounter(api.BREAK_GLASS_LINE, context.user_id, "delete", server, holder)
            record.write(context, settings, [met])


class _PathController:
    def __init__(self, settings: conf.Settings, server_id: str) -> None:
        self._settings, self._server_id = settings, server_id

    @upstream.expose()
    def index(self, **query: str) -> Body:
        if pecan.request.method != "GET":
            pecan.abort(405)
        context = upstream.callers_context()
        lock = locks.get(context, self._server_id)
        # Neutron's own policy check knows only answers that are a lock.
        target = lock_bodies.shown(lock)
        if not upstream.check_policy(context, rules.GET_LOCK, target, pluralized=api.COLLECTION):
            raise exceptions.PortLockNotFound(id=self._server_id)
        whole = converters.convert_to_boolean(pecan.request.GET.get("whole", False))
        with db_api.CONTEXT_READER.using(context):
            holds = states.Survey(context, self._settings, lock.project_id).path(lock, whole)
        entries = [
            {
                **resource._asdict(),
                "state": hold.state.name.lower(),
                "exempt": hold.exempt,
                "waivers": hold.waivers,
            }
            for resource, hold in holds.items()
        ]
        return {"path": entries}


# For an `index` that calls Neutron's handlers itself. Given one of those directly, pecan
# digs through its decorators at every request, which every lock and unlock would pay for.
_for_every_method = pecan.expose("json", content_type="application/json", generic=True)


def _by_method(**handlers: Callable[[], object]) -> object:
    if pecan.request.method not in handlers:
        pecan.abort(405)
    return handlers[pecan.request.method]()


class _LockController(upstream.ItemController):
    @_for_every_method
    def index(self, *args: str, **query: object) -> object:
        return _by_method(GET=self.get, PUT=self.put, DELETE=self.delete)

    def plugin_updater(self, *args: object) -> None:
        pecan.abort(405)

    def plugin_deleter(self, context: Context, id: str) -> None:
        # A condition that we ignored would make the delete unconditional.
        conditions = pecan.request.GET
        if "If-Match" in pecan.request.headers or list(conditions) not in ([], [api.REVISION]):
            raise exceptions.InvalidPortLock(cause="the only condition of a delete is ?revision=")
        self.plugin.delete_port_lock(context, id, conditions.get(api.REVISION))


class LocksController(upstream.CollectionsController):
    item_controller_class = _LockController

    @_for_every_method
    def index(self, *args: str, **query: object) -> object:
        return _by_method(GET=self.get, POST=self.post)

    @upstream.expose()
    def _lookup(self, item: str, *remainder: str) -> object:
        settings = self.plugin.settings.current
        if item == "bulk" and remainder:
            found: object = bulk.BulkController(settings), remainder
        elif item == "check" and not remainder:
            found = check.CheckController(settings), ()
        elif item == "preview" and not remainder:
            found = preview.PreviewController(settings), ()
        elif remainder == ("path",):
            found = _PathController(settings, item), ()
        else:
            return super()._lookup(item, *remainder)
        # Or Neutron's hooks would treat the request as one for the collection.
        pecan.request.context.update(resource=None, collection=None)
        return found

    def create(self, resources: list[Body]) -> object:
        lock_bodies.check_batch_size(resources)
        # The caller's own project would make a lock that covers no port.
        if not all(records.names_a_project(api.COLLECTION, api.RESOURCE)):
            raise exceptions.InvalidPortLock(cause="project_id is required")
        for resource in resources:
            lock_bodies.check_storable(resource)
        return super().create(resources)
