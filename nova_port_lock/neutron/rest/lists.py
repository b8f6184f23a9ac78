"""Whose records a list has, and the error for one that must be whole and isn't."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol, TypeVar

from neutron_lib.context import Context
from neutron_lib.db import utils as db_utils

from nova_port_lock import api
from nova_port_lock.neutron import exceptions, upstream
from nova_port_lock.neutron.db.reads import Column, Condition, Page
from nova_port_lock.neutron.gate import callers


class _Record(Protocol):
    @property
    def project_id(self) -> str | None: ...


Record = TypeVar("Record", bound=_Record)


def require_all_projects(caller: Context, collection: str, scoped: bool = False) -> None:
    """Raise unless the caller's list would be whole.

    `scoped` says that Neutron's database layer limits the list too, whatever policy says.
    It treats all models that have a project alike.
    """
    limited = scoped and db_utils.model_query_scope_is_project(caller, upstream.Port)
    if limited or not callers.may_everywhere(caller, f"get_{collection.removesuffix('s')}"):
        raise exceptions.PortLockListIncomplete(collection=collection)


def require_complete_if_asked(collection: str, scoped: bool = False) -> None:
    """Nova, or an auditor, would take a list that policy has emptied for "there is nothing"."""
    if upstream.request_header(api.COMPLETE_HEADER):
        require_all_projects(upstream.callers_context(), collection, scoped)


def readable(caller: Context, rule: str, project_id: Column) -> list[Condition]:
    """Policy alone says who sees all projects, so an auditor needn't be an admin."""
    return [] if callers.may_everywhere(caller, rule) else [project_id == (caller.project_id or "")]


def marked(
    caller: Context, rule: str, page: Page, find: Callable[[str], Record | None]
) -> Record | None:
    """The record after which the page begins."""
    if not (page.limit and page.marker):
        return None
    record = find(page.marker)
    if record is None or not callers.may(caller, rule, record.project_id):
        raise exceptions.InvalidField("marker", "there is no such record, so start the list again")
    return record
