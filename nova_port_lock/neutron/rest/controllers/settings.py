"""/v2.0/port-lock-settings: what Nova, the tools and the status check may know of this Neutron."""

from __future__ import annotations

from typing import Any

import pecan

from nova_port_lock import __version__, api
from nova_port_lock.neutron import conf, rules, upstream
from nova_port_lock.neutron.gate import callers as authority
from nova_port_lock.neutron.gate import decision as gate
from nova_port_lock.neutron.gate import nova_api
from nova_port_lock.neutron.rest.controllers import records
from nova_port_lock.neutron.rest.policies import locks as policies


def _context_if_allowed(rule: str) -> Any:
    if pecan.request.method != "GET":
        pecan.abort(405)
    context = upstream.callers_context(None)
    upstream.enforce_policy(context, rule, {"project_id": context.project_id})
    return context


def _require_complete(context: Any) -> dict[str, Any]:
    """For a client that lists Neutron's own resources, and must know that it sees them all."""
    known = [f"{type_}s" for type_ in api.TAGGABLE_TYPES]
    collections = pecan.request.GET.getall("collection") or known
    for collection in collections:
        records.choice({"collection": collection}, "collection", known)
        # The database layer treats all models that have a project alike.
        authority.require_all_projects(context, collection, upstream.Port)
    return {"complete": collections}


class SettingsController(upstream.Controller):
    def __init__(self, plugin: Any, settings: conf.LiveSettings) -> None:
        # With no resource of its own, Neutron's hooks leave its requests alone.
        super().__init__(None, None, plugin=plugin)
        self._settings = settings

    @upstream.expose()
    def _default(self, *path: str, **query: str) -> dict[str, Any]:
        if path == ("nova-account",):
            context = _context_if_allowed(policies.CHECK_NOVA_ACCOUNT)
            return {"nova_account": {"problem": nova_api.problem_with_account(context)}}
        if path == ("complete",):
            return _require_complete(_context_if_allowed(policies.GET_SETTINGS))
        if path:
            pecan.abort(404)
        return {api.SETTINGS: self._shown_to(_context_if_allowed(policies.GET_SETTINGS))}

    def _shown_to(self, context: Any) -> dict[str, Any]:
        settings = self._settings.current
        projects = settings.enforced_projects
        is_operator = authority.is_admin(context) or gate.is_service(context, settings)
        if projects and not is_operator:
            # Who else is in a pilot is no customer's business.
            projects &= {rules.plain_id(context.project_id or "")}
        return {
            "version": __version__,
            **settings.modes,
            "enforced_projects": None if projects is None else sorted(projects),
            "tag_passes": settings.tag_passes.value,
            "waiver_retention_days": settings.waiver_retention_days,
            "config_warnings": self._settings.warnings() if is_operator else [],
        }
