"""/v2.0/port-lock-settings: what Nova, the tools and the status check may know of this Neutron."""

from __future__ import annotations

from typing import Any

import pecan

from nova_port_lock import __version__, api
from nova_port_lock.neutron import conf, nova_api, policies, upstream


def _context_if_allowed(rule: str) -> Any:
    if pecan.request.method != "GET":
        pecan.abort(405)
    context = upstream.callers_context(None)
    upstream.enforce_policy(context, rule, {"project_id": context.project_id})
    return context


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
        if path:
            pecan.abort(404)
        _context_if_allowed(policies.GET_SETTINGS)
        return {api.SETTINGS: {"version": __version__, **self._settings.current.modes}}
