"""What a caller may do in a project, by Neutron's policy. Internal."""

from __future__ import annotations

from typing import Any

from neutron_lib.context import Context
from neutron_lib.db import utils as db_utils

from nova_port_lock import api
from nova_port_lock.neutron import exceptions, upstream
from nova_port_lock.neutron.rest.policies import locks as policies

# The values of granted_by and locked_by, by whether the caller is an admin.
NAMES = {False: "owner", True: "admin"}
_ANY_OTHER = "any other"


def may(caller: Context, rule: str, project_id: str | None) -> bool:
    target = {"project_id": project_id or "", "tenant_id": project_id or ""}
    # A port's or a subnet's rule may ask for these, and Neutron would look them up.
    target |= {"network:project_id": "", "network:tenant_id": ""}
    return bool(upstream.check_policy(caller, rule, target, pluralized=api.COLLECTION))


def is_admin(caller: Context) -> bool:
    """Whether the caller's waivers and address locks count as an admin's."""
    return may(caller, policies.ACT_AS_ADMIN, _ANY_OTHER)


def may_everywhere(caller: Context, rule: str) -> bool:
    return may(caller, rule, _ANY_OTHER)


def require_all_projects(caller: Context, collection: str, scoped_model: Any = None) -> None:
    """Raise unless the caller's list would be whole.

    Pass the model if Neutron's database layer limits the list to a project, whatever policy says.
    """
    scoped = scoped_model and db_utils.model_query_scope_is_project(caller, scoped_model)
    if scoped or not may_everywhere(caller, f"get_{collection.removesuffix('s')}"):
        raise exceptions.PortLockListIncomplete(collection=collection)


def require_complete_if_asked(collection: str, scoped_model: Any = None) -> None:
    """Nova, or an auditor, would take a list that policy has emptied for "there is nothing"."""
    if upstream.request_header(api.COMPLETE_HEADER):
        require_all_projects(upstream.callers_context(None), collection, scoped_model)
