"""Everything that we rely on in Nova and that Nova doesn't promise to keep."""

from __future__ import annotations

import contextlib
import pkgutil
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa
import wrapt
from nova import config as nova_config
from nova import context as nova_context
from nova.db.api import api as api_db
from nova.db.api import models as api_models
from nova.db.main import api as main_db
from nova.db.main import models
from nova.objects import cell_mapping

from nova_port_lock.patching import Target, UnsupportedUpstream, Wrapper

SUPPORTED_MAJOR_VERSIONS = range(31, 35)

_COMPUTE = "nova.compute.api:API"
_NETWORK = "nova.network.neutron:API"
_GROUPS = "nova.network.security_group_api"

LOCK = Target(_COMPUTE, "lock", "self, context, instance, reason")
UNLOCK = Target(_COMPUTE, "unlock", "self, context, instance")
DESTROY = Target("nova.objects.instance:Instance", "destroy", "self, hard_delete")
DELETE_PORTS = Target(_NETWORK, "_delete_ports", "self, neutron, instance, ports, raise_if_fail")

ADD_FIXED_IP = Target(_COMPUTE, "add_fixed_ip", "self, context, instance, network_id")
REMOVE_FIXED_IP = Target(_COMPUTE, "remove_fixed_ip", "self, context, instance, address")
ADD_GROUP = Target(_GROUPS, "add_to_instance", "context, instance, security_group_name")
REMOVE_GROUP = Target(_GROUPS, "remove_from_instance", "context, instance, security_group_name")
ADD_FLOATING_IP = Target(
    _NETWORK,
    "associate_floating_ip",
    "self, context, instance, floating_address, fixed_address, affect_auto_assigned",
)
REMOVE_FLOATING_IP = Target(
    _NETWORK, "disassociate_floating_ip", "self, context, instance, address, affect_auto_assigned"
)
DELETE_FLOATING_IP = Target(
    _NETWORK, "disassociate_and_release_floating_ip", "self, context, instance, floating_ip"
)
DISPATCH = Target(
    "nova.api.openstack.wsgi:Resource", "dispatch", "self, method, request, action_args"
)


def _owner(target: Target) -> object:
    try:
        return pkgutil.resolve_name(target.owner)
    except (ImportError, AttributeError) as error:
        raise UnsupportedUpstream(f"{target.owner} is missing ({error})") from error


def check(targets: Mapping[Target, Wrapper]) -> None:
    for target in targets:
        target.check(_owner(target))


def wrap(targets: Mapping[Target, Wrapper]) -> None:
    """Wrap all of the targets, or none."""
    check(targets)
    for target, wrapper in targets.items():
        target.wrap(_owner(target), wrapper)


def wrap_on_import(target: Target, wrapper: Wrapper) -> None:
    """For nova.api.openstack, which we must not import: that monkey-patches the process."""
    module_name, _, class_name = target.owner.partition(":")

    def hook(module: object) -> None:
        target.wrap(getattr(module, class_name, None), wrapper)

    wrapt.register_post_import_hook(hook, module_name)


def _table(module: object, model: str, columns: str) -> sa.Table:
    table: Any = getattr(getattr(module, model, None), "__table__", None)
    if table is None or not set(columns.split()) <= set(table.c.keys()):
        raise UnsupportedUpstream(f"Nova's {model} model lacks one of: {columns}")
    assert isinstance(table, sa.Table)
    return table


# Read as plain rows: building Nova's objects would double the time of a backfill.
instances = _table(models, "Instance", "id uuid project_id locked locked_by hidden deleted")
system_metadata = _table(models, "InstanceSystemMetadata", "id instance_uuid key value deleted")
instance_mappings = _table(api_models, "InstanceMapping", "instance_uuid cell_id queued_for_delete")
build_requests = _table(api_models, "BuildRequest", "instance_uuid")
REASON_KEY = "locked_reason"


def cell_connection(context: Any) -> contextlib.AbstractContextManager[sa.Connection]:
    """A new read transaction in the cell that the context targets."""
    manager = main_db.get_context_manager(context)
    return manager.reader.connection.using(context)  # type: ignore[no-any-return]


def api_connection() -> contextlib.AbstractContextManager[sa.Connection]:
    return api_db.context_manager.reader.connection.using(admin_context())  # type: ignore[no-any-return]


def admin_context(cell: Any = None) -> Any:
    """A context for the API database, or for a CellMapping's."""
    context = nova_context.get_admin_context()
    nova_context.set_target_cell(context, cell)
    return context


def cell_mappings() -> list[Any]:
    return list(cell_mapping.CellMappingList.get_all(admin_context()))


def parse_config(argv: list[str]) -> None:
    # No RPC, and so no notification drivers: a command must not load the hooks.
    nova_config.parse_args(argv, configure_db=False, init_rpc=False)


def configure_databases(conf: Any) -> None:
    main_db.configure(conf)
    api_db.configure(conf)
