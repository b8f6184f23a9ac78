"""/v2.0/port-lock-settings: what Nova, the tools and the status check may know of this Neutron."""

from __future__ import annotations

import pecan
from neutron_lib.context import Context

from nova_port_lock import __version__, api
from nova_port_lock.neutron import conf, upstream
from nova_port_lock.neutron.gate import callers, nova_api, rules
from nova_port_lock.neutron.rest import fields, lists
from nova_port_lock.neutron.upstream import Body


def _context_if_allowed(rule: str) -> Context:
    if pecan.request.method != "GET":
        pecan.abort(405)
    context = upstream.callers_context()
    upstream.enforce_policy(context, rule, {"project_id": context.project_id})
    return context


def _require_complete(context: Context) -> Body:
    """For a client that lists Neutron's own resources, and must know that it sees them all."""
    known = [f"{type_}s" for type_ in api.TAGGABLE_TYPES]
    collections = pecan.request.GET.getall("collection") or known
    for collection in collections:
        lists.require_all_projects(context, fields.choice("collection", collection, known), True)
    return {"complete": collections}


class SettingsController(upstream.Controller):
    def __init__(self, plugin: object, settings: conf.LiveSettings) -> None:
        # With no resource of its own, Neutron's hooks leave its requests alone.
        super().__init__(None, None, plugin=plugin)
        self._settings = settings

    @upstream.expose()
    def _default(self, *rest: str, **query: str) -> Body:
        if rest == ("nova-account",):
            context = _context_if_allowed(rules.CHECK_NOVA_ACCOUNT)
            return {"nova_account": {"problem": nova_api.problem_with_account(context)}}
        if rest == ("complete",):
            return _require_complete(_context_if_allowed(rules.GET_SETTINGS))
        if rest:
            pecan.abort(404)
        return {api.SETTINGS: self._shown_to(_context_if_allowed(rules.GET_SETTINGS))}

    def _shown_to(self, context: Context) -> Body:
        settings = self._settings.current
        projects = settings.enforced_projects
        is_operator = callers.is_admin(context) or callers.is_service(context, settings)
        if projects and not is_operator:
            # Who else is in a pilot is no customer's business.
            projects &= {conf.plain_id(context.project_id)}
        return {
            "version": __version__,
            **settings.modes,
            "enforced_projects": None if projects is None else sorted(projects),
            "waiver_retention_days": settings.waiver_retention_days,
            "event_retention_days": settings.event_retention_days,
            "config_warnings": self._settings.warnings() if is_operator else [],
        }
