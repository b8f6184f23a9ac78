"""The tables of Nova's that we read, and connections to them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import sqlalchemy as sa
from nova import context as nova_context
from nova.db.api import api as api_db
from nova.db.api import models as api_models
from nova.db.main import api as main_db
from nova.db.main import models
from nova.objects.cell_mapping import CellMapping, CellMappingList

from nova_port_lock import causal
from nova_port_lock.patching import UnsupportedUpstream


def _table(module: object, model: str, columns: str) -> sa.Table:
    table = getattr(getattr(module, model, None), "__table__", None)
    if not isinstance(table, sa.Table) or not set(columns.split()) <= set(table.c.keys()):
        raise UnsupportedUpstream(f"Nova's {model} model lacks one of: {columns}")
    return table


# Read as plain rows: building Nova's objects would double the time of a backfill.
instances = _table(models, "Instance", "id uuid project_id locked locked_by hidden deleted")
system_metadata = _table(models, "InstanceSystemMetadata", "id instance_uuid key value deleted")
interfaces = _table(models, "VirtualInterface", "uuid instance_uuid deleted")
services = _table(models, "Service", "host binary deleted")
instance_mappings = _table(api_models, "InstanceMapping", "instance_uuid cell_id queued_for_delete")
build_requests = _table(api_models, "BuildRequest", "instance_uuid")
REASON_KEY = "locked_reason"


@contextlib.contextmanager
def cell_connection(context: nova_context.RequestContext) -> Iterator[sa.engine.Connection]:
    """A new, causal read transaction in the cell that the context targets."""
    with main_db.get_context_manager(context).reader.connection.using(context) as connection:
        causal.catch_up(connection)
        yield connection


@contextlib.contextmanager
def api_connection(context: nova_context.RequestContext) -> Iterator[sa.engine.Connection]:
    with api_db.context_manager.reader.connection.using(context) as connection:
        causal.catch_up(connection)
        yield connection


def cell_mappings() -> list[CellMapping]:
    context = nova_context.get_admin_context()
    with api_connection(context):
        return list(CellMappingList.get_all(context))
