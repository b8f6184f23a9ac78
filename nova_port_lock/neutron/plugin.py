"""The port_lock service plugin."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from neutron_lib import context as neutron_context
from neutron_lib.db import model_query, resource_extend
from neutron_lib.db import utils as db_utils
from neutron_lib.services import base
from oslo_config import cfg
from oslo_log import log
from sqlalchemy import orm

from nova_port_lock import __version__, api
from nova_port_lock.neutron import conf, exceptions, upstream
from nova_port_lock.neutron import filters as link_filters
from nova_port_lock.neutron.db import locks as store
from nova_port_lock.neutron.db import models as model
from nova_port_lock.neutron.db import reads as database
from nova_port_lock.neutron.gate import callers as authority
from nova_port_lock.neutron.gate import decision as gate
from nova_port_lock.neutron.gate import installation, passes
from nova_port_lock.neutron.gate import record as log_lines
from nova_port_lock.neutron.guards import path, resources
from nova_port_lock.neutron.guards.findings import Holder, Protection
from nova_port_lock.neutron.rest import extensions
from nova_port_lock.neutron.rest.controllers.address_locks import AddressLocksMixin
from nova_port_lock.neutron.rest.controllers.waivers import WaiversMixin
from nova_port_lock.neutron.rest.policies import locks as policies
from nova_port_lock.patching import UnsupportedUpstream

LOG = log.getLogger(__name__)

_Body = dict[str, Any]


# Not methods: Neutron keeps only weak references to these two callbacks.
def _show_locked(body: _Body, port: Any) -> None:
    body[api.LOCKED] = model.is_locked(port)


def _filter_by_locked(query: Any, filters: Mapping[str, Any]) -> Any:
    wanted = set(filters.get(api.LOCKED, ()))
    if len(wanted) != 1:
        return query
    # Nova and the sync decide on this answer, so a Galera node must catch up first.
    database.connection(query.session)
    authority.require_complete_if_asked("ports", upstream.Port)
    server = model.LOCKED_SERVER
    return query.filter(server.is_not(None) if True in wanted else server.is_(None))


class PortLockPlugin(WaiversMixin, AddressLocksMixin, base.ServicePluginBase):
    supported_extension_aliases = [
        api.ALIAS,
        api.PATH_ALIAS,
        api.DEPENDS_ALIAS,
        api.WAIVER_ALIAS,
        api.ADDRESS_LOCK_ALIAS,
    ]

    __native_bulk_support = True
    __native_pagination_support = True
    __native_sorting_support = True
    # Without it, Neutron before 29 stops validating filters for every resource.
    __filter_validation_support = True

    def __init__(self) -> None:
        super().__init__()
        try:
            self.settings = conf.LiveSettings(cfg.CONF)
        except ValueError as error:
            raise SystemExit(f"nova-port-lock: {error}") from error
        for table in store.missing_tables(neutron_context.get_admin_context()):
            raise SystemExit(
                f"nova-port-lock: Neutron's database has no {table} table. Create it: "
                "neutron-db-manage --subproject nova-port-lock upgrade heads"
            )
        self._guarding = False
        upstream.append_api_extensions_path(list(extensions.__path__))
        resource_extend.register_funcs("ports", [_show_locked])
        model_query.register_hook(upstream.Port, api.RESOURCE, None, None, _filter_by_locked)

    @classmethod
    def get_plugin_type(cls) -> str:
        return api.RESOURCE

    def get_plugin_description(self) -> str:
        return "Protects the ports of locked servers"

    def start_guarding(self) -> None:
        if self._guarding:
            return
        try:
            upstream.check_controllers()
            installation.install(self.settings)
        except UnsupportedUpstream as error:
            raise SystemExit(f"nova-port-lock: {error}") from error
        self._guarding = True
        # A join of ours that doesn't fit this Neutron should stop the start, not fail a request.
        orm.configure_mappers()
        self.settings.log_warnings()
        LOG.info(
            "nova-port-lock %s: guards loaded, %s", __version__, self.settings.describe_modes()
        )

    def create_port_lock(self, context: Any, port_lock: _Body) -> _Body:
        return self.create_port_lock_bulk(context, {api.COLLECTION: [port_lock]})[0]

    def create_port_lock_bulk(self, context: Any, port_locks: _Body) -> list[_Body]:
        # Whatever the policy says: a Nova that can't pass a lock would shut itself out.
        if not gate.is_service(context, self.settings.current):
            raise exceptions.PortLockNeedsServiceRole()
        wanted = [api.Lock.from_body(item[api.RESOURCE]) for item in port_locks[api.COLLECTION]]
        stored = store.put(context, tuple(wanted))
        return [db_utils.resource_fields(stored[lock.device_id], None) for lock in wanted]

    def get_port_lock(self, context: Any, id: str, fields: list[str] | None = None) -> Any:
        return db_utils.resource_fields(store.get(context, id), fields)

    def get_path(self, context: Any, id: str) -> list[_Body]:
        lock = store.get(context, id)
        # Neutron's own policy check knows only answers that are a lock.
        target = db_utils.resource_fields(lock, None)
        if not upstream.check_policy(context, policies.GET, target, pluralized=api.COLLECTION):
            raise exceptions.PortLockNotFound(id=id)
        scope = passes.scope_of_tag(Protection.PATH, self.settings.current)
        tagged = Holder(lock["project_id"], locked_by=lock["locked_by"], tagged=True)
        return path.held_by(
            context, resources.PATH, lock["id"], bool(scope and scope.covers(tagged))
        )

    def get_port_locks(
        self,
        context: Any,
        filters: _Body | None = None,
        fields: list[str] | None = None,
        sorts: list[tuple[str, bool]] | None = None,
        limit: int | None = None,
        marker: str | None = None,
        page_reverse: bool = False,
    ) -> list[_Body]:
        authority.require_complete_if_asked(api.COLLECTION, model.PortLock)
        filters = link_filters.as_ids(context, filters or {})
        found = store.search(context, filters, sorts, limit, marker, page_reverse)
        return [db_utils.resource_fields(lock, fields) for lock in found]

    def delete_port_lock(self, context: Any, id: str, revision: str | None = None) -> None:
        store.delete(context, id, revision)
        # Nova and the sync always name a revision; a person with Nova's account wouldn't.
        if revision is None or not gate.is_service(context, self.settings.current):
            log_lines.write(api.BREAK_GLASS_LINE, context, server=id)
