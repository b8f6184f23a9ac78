"""Decide once for each request, before any plugin has acted on it.

This is the only place that applies the service bypass, the modes, the tag and waivers, and the
only one that logs and raises a refusal.
"""

from __future__ import annotations

import contextvars
import functools
import urllib.parse
from collections.abc import Callable, Mapping
from typing import Any

from neutron_lib import exceptions as neutron_exceptions
from neutron_lib.context import Context
from neutron_lib.db import api as db_api
from oslo_log import log
from oslo_utils import uuidutils

from nova_port_lock import api
from nova_port_lock.neutron import conf, exceptions, rules, upstream
from nova_port_lock.neutron.db import waivers
from nova_port_lock.neutron.gate import nova_api, passes, refusals, wording
from nova_port_lock.neutron.gate import record as log_lines
from nova_port_lock.neutron.gate.passes import Verdict
from nova_port_lock.neutron.guards import resources
from nova_port_lock.neutron.guards.declaration import Entrance, Guard
from nova_port_lock.neutron.guards.findings import Finding, Holder, Protection
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.rules import Mode
from nova_port_lock.patching import Call, Wrapper

LOG = log.getLogger(__name__)

# Raises to refuse the call.
Check = Callable[[Call, rules.Settings], None]

_ERRORS = {
    Protection.ADDRESS: exceptions.AddressLocked,
    Protection.PORT: exceptions.PortLocked,
    Protection.IN_USE: exceptions.PortInUseByServer,
    Protection.PATH: exceptions.PathLocked,
}

# Set while an admitted call runs. What Neutron does on its behalf is not
# checked again, or a lock arriving midway could leave the request half done.
_admitted = contextvars.ContextVar("admitted", default=False)


def is_service(context: Context, settings: rules.Settings) -> bool:
    # Not context.is_admin or is_service_role: elevating a context grants both.
    relayed = upstream.request_header(api.RELAYED_HEADER)
    roles = [*(context.roles or ()), *(() if relayed else context.service_roles or ())]
    return rules.is_service(context.user_id, context.project_id, roles, settings)


def guarded(check: Check, settings: conf.LiveSettings) -> Wrapper:
    """Run the check before the outermost of the guarded calls."""

    def wrapper(call: Call) -> Any:
        if not _admitted.get():
            check(call, settings.current)
        token = _admitted.set(True)
        try:
            return call.proceed()
        finally:
            _admitted.reset(token)

    return wrapper


def check(
    entrance: Entrance, call: Call, settings: rules.Settings, denied_by_policy: bool = False
) -> None:
    context, guards = call["context"], entrance.guards
    if upstream.serves_another_plugin(entrance.target):
        # That plugin may have committed its own part, so it is too late to refuse.
        return
    request = Request(call, settings, context.user_id)
    if not context.user_id and not context.project_id:
        # Neutron's own work.
        return
    if is_service(context, settings):
        server = upstream.request_header(api.SERVER_HEADER) or ""
        user = urllib.parse.unquote(upstream.request_header(api.USER_HEADER) or "")
        acts_for = None
        if entrance.judges_services and uuidutils.is_uuid_like(server):
            acts_for = server.lower()
            guards.pop(Protection.IN_USE, None)
        else:
            guards = {p: guard for p, guard in guards.items() if p is Protection.ADDRESS}
        request = Request(call, settings, user or context.user_id, acts_for, by_service=True)
    decide(request, entrance.action, guards, denied_by_policy)


def decide(
    request: Request,
    action: str,
    guards: Mapping[Protection, Guard],
    denied_by_policy: bool = False,
) -> None:
    """Ask the guards, log what passes, and raise if anything is in the way."""
    decision = _Decision(request, action, denied_by_policy)
    try:
        refusal = decision.make(guards)
    except Exception as error:
        if decision.is_binding:
            raise
        # A stranger gets the 404 from Neutron itself.
        if not isinstance(error, neutron_exceptions.NotFound):
            LOG.exception("Could not check this request for port locks, so it passes as on stock.")
        return
    if refusal:
        raise refusal


class _Decision:
    def __init__(self, request: Request, action: str, denied_by_policy: bool) -> None:
        self._request, self._action, self._denied_by_policy = request, action, denied_by_policy
        self._verdicts: list[Verdict] = []
        # Whether an error at this point has to fail the request.
        self.is_binding = False

    def make(self, guards: Mapping[Protection, Guard]) -> Exception | None:
        request, refusal = self._request, None
        active = [p for p in guards if passes.mode_of(p, request.settings) is not Mode.OFF]
        # A new transaction, so that all of our reads are causal and of one moment.
        # It takes no connection unless a guard reads.
        with db_api.CONTEXT_READER.independent.using(request.context):
            # Audits come last, as a failed one may leave the transaction unusable.
            for protection in sorted(active, key=lambda each: not self._must_know(each)):
                if self._blocked and passes.mode_of(protection, request.settings) is Mode.AUDIT:
                    continue
                self.is_binding = self._must_know(protection) or bool(self._blocked)
                for finding in guards[protection](request):
                    self._weigh(protection, finding)
            if blocked := self._blocked:
                self.is_binding = True
                refusal = refusals.describe(request, self._action, blocked, self._denied_by_policy)
            else:
                self.is_binding = False
        # Outside the transaction: this may ask Nova.
        if refusal and (error := self._refuse(refusal)):
            return error
        self._log_passes()
        return None

    def _must_know(self, protection: Protection) -> bool:
        """False where no answer may change because we can't tell: in an audit, or to a service."""
        request, context = self._request, upstream.callers_context(self._request.context)
        # An address lock has no mode, but a cloud that only audits must fail no more than stock.
        like = Protection.PORT if protection is Protection.ADDRESS else protection
        if request.by_service or passes.mode_of(like, request.settings) is Mode.AUDIT:
            return False
        # The lock's project is not known yet. Only an admin changes what any project holds.
        return bool(context.is_admin) or request.settings.enforces(context.project_id)

    @property
    def _blocked(self) -> list[Verdict]:
        blocked = (verdict for verdict in self._verdicts if verdict.blocker)
        return sorted(blocked, key=lambda verdict: verdict.protection.value)

    def _weigh(self, protection: Protection, finding: Finding) -> None:
        request = self._request
        find = functools.partial(request.once, waivers.live_for, request.user_id)
        verdict = passes.weigh(protection, finding, request.settings, find, request.acts_for)
        # Neutron checks no policy before some actions, and a stranger must learn nothing from us.
        # It has loaded what is to be deleted, so there a pass needn't pay for a second look.
        if verdict.blocker or (verdict.passes and finding.attributes):
            resources.require_visible(request, finding)
        self._verdicts.append(verdict)

    def _has_server(self, protection: Protection, holder: Holder) -> bool | None:
        """Whether the server of a port in use exists. None if Nova can't tell."""
        if protection is not Protection.IN_USE:
            return True
        port = rules.Port(holder.port or "", holder.project_id, holder.server or "", "")
        return nova_api.has_server(self._request.context, port)

    def _refuse(self, refusal: refusals.Refusal) -> Exception | None:
        exists = self._has_server(refusal.protection, refusal.holder)
        if exists is False:
            return None
        self._log(api.REFUSAL_LINE, self._blocked[0], refusal.holder, exists)
        text = wording.explain(refusal, bool(exists), self._denied_by_policy)
        return refusal.finding.stock_error or _ERRORS[refusal.protection](refusal.body(), text=text)

    def _log_passes(self) -> None:
        """One line for the audit, one for the tag, and one for each waiver."""
        logged = set()
        for verdict in sorted(self._verdicts, key=lambda each: each.protection.value):
            for way in verdict.passes:
                audit = way.line == api.AUDIT_LINE
                if (way.line, way.waiver) in logged or (self._denied_by_policy and not audit):
                    continue
                exists: bool | None = verdict.protection is not Protection.IN_USE or None
                if audit and (exists := self._has_server(verdict.protection, way.holder)) is False:
                    continue
                logged.add((way.line, way.waiver))
                waiver = {"waiver": way.waiver} if way.waiver else {}
                self._log(way.line, verdict, way.holder, exists, **waiver)

    def _log(
        self, line: str, verdict: Verdict, holder: Holder, exists: bool | None, **more: object
    ) -> None:
        finding = verdict.finding
        if holder.address_lock:
            more["address_lock"] = holder.address_lock
        log_lines.write(
            line,
            self._request.context,
            user=self._request.user_id,
            type=_ERRORS[verdict.protection].__name__,
            action=self._action,
            resource_type=finding.resource.type,
            resource=finding.resource.id,
            attributes=sorted(finding.attributes),
            port=holder.port,
            server=holder.server,
            server_checked=bool(exists),
            holder_project=holder.project_id,
            denied_by_policy=self._denied_by_policy,
            **more,
        )
