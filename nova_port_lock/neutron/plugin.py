"""The port_lock service plugin, which wires the rest together."""

from __future__ import annotations

from neutron_lib import context
from neutron_lib.db import api as db_api
from neutron_lib.db import model_query, resource_extend
from neutron_lib.services import base
from oslo_config import cfg
from sqlalchemy import orm

from nova_port_lock import __version__, api
from nova_port_lock.neutron import conf, upstream
from nova_port_lock.neutron.db import models, ports, reads
from nova_port_lock.neutron.gate import installation
from nova_port_lock.neutron.rest import extensions, lists
from nova_port_lock.neutron.rest.controllers.address_locks import AddressLocksMixin
from nova_port_lock.neutron.rest.controllers.events import EventsMixin
from nova_port_lock.neutron.rest.controllers.locks import LocksMixin
from nova_port_lock.neutron.rest.controllers.waivers import WaiversMixin
from nova_port_lock.neutron.upstream import Body
from nova_port_lock.patching import UnsupportedUpstream


# Not methods: Neutron keeps only weak references to these two callbacks.
def _show_locked(body: Body, port: upstream.Port) -> None:
    body[api.LOCKED] = ports.is_locked(port)


def _filter_by_locked(query: orm.Query[upstream.Port], filters: Body) -> orm.Query[upstream.Port]:
    wanted = set(filters.get(api.LOCKED, ()))
    if len(wanted) != 1:
        return query
    # Nova and the sync decide on this answer, so a Galera node must catch up first.
    reads.connection(query.session)
    lists.require_complete_if_asked("ports", scoped=True)
    server = ports.LOCKED_SERVER
    return query.filter(server.is_not(None) if True in wanted else server.is_(None))


class PortLockPlugin(
    LocksMixin, WaiversMixin, AddressLocksMixin, EventsMixin, base.ServicePluginBase
):
    supported_extension_aliases = [
        api.ALIAS,
        api.PATH_ALIAS,
        api.DEPENDS_ALIAS,
        api.PREVIEW_ALIAS,
        api.WAIVER_ALIAS,
        api.ADDRESS_LOCK_ALIAS,
        api.EVENT_ALIAS,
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
        with db_api.CONTEXT_READER.using(context.get_admin_context()) as session:
            missing = models.missing_tables(session.connection())
        if missing:
            raise SystemExit(
                f"nova-port-lock: Neutron's database has no {missing[0]} table. Create it: "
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
        self.settings.log(f"nova-port-lock {__version__}: guards loaded,")
