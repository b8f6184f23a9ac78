"""/v2.0/port-locks/check: may this user change a locked server's network through Nova? Internal.

Nova makes such a change as a service, which no guard would stop. So it asks first, with the
user's token, and the gate answers as it would if the user had come here.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pecan
from oslo_utils import uuidutils

from nova_port_lock import api
from nova_port_lock.neutron import conf, exceptions, upstream
from nova_port_lock.neutron.db import ports as lookup
from nova_port_lock.neutron.gate import callers as authority
from nova_port_lock.neutron.gate import decision as gate
from nova_port_lock.neutron.guards import resources
from nova_port_lock.neutron.guards.findings import (
    Finding,
    Holder,
    KnownHolders,
    Protection,
    Resource,
)
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.rest.controllers import records
from nova_port_lock.neutron.rest.policies import locks as policies
from nova_port_lock.neutron.rules import Mode
from nova_port_lock.patching import Call


def _question() -> tuple[api.Lock, frozenset[str]]:
    try:
        body = pecan.request.json
        lock, attributes = api.Lock.from_body(body[api.RESOURCE]), frozenset(body["attributes"])
    except (ValueError, KeyError, TypeError):
        fields = ", ".join(api.Lock._fields)
        raise exceptions.InvalidPortLock(
            cause=f"the body must have {api.RESOURCE}, with {fields}, and attributes"
        ) from None
    records.identifier(lock._asdict(), "project_id")
    if not uuidutils.is_uuid_like(records.identifier(lock._asdict(), "device_id")):
        raise records.InvalidField("device_id", "it must be a server's UUID")
    if lock.locked_by is not None:
        records.choice(lock._asdict(), "locked_by", api.LOCKED_BY)
    if not isinstance(lock.reason, (str, type(None))):
        raise records.InvalidField("reason", "it must be a text or null")
    if not attributes or not attributes <= resources.changeable("server"):
        raise records.InvalidField("attributes", "it must list the attributes that would change")
    return lock, attributes


def _on_every_port(request: Request) -> Iterator[Finding]:
    lock: api.Lock = request["lock"]
    reason = lock.reason and lock.reason[: api.MAX_REASON]
    server = Holder(lock.project_id, lock.device_id.lower(), lock.locked_by, reason)
    own = lookup.ports_of_server(request.context, lock.device_id, lock.project_id)
    holders = [server._replace(port=id_, parent=Resource("port", id_)) for id_ in own] or [server]
    yield Finding(Resource("server", server.server), KnownHolders(*holders), request["attributes"])


def _stored(context: Any, described: api.Lock) -> api.Lock | None:
    lock = lookup.lock(context, described.device_id.lower())
    if lock is None or lock.project_id == context.project_id:
        return lock
    return lock if authority.may(context, policies.GET, lock.project_id) else None


class CheckController:
    def __init__(self, settings: conf.LiveSettings) -> None:
        self._settings = settings

    @upstream.expose()
    def index(self, **query: Any) -> Any:
        if pecan.request.method != "POST":
            raise exceptions.PortLockNotFound(id="check")
        described, attributes = _question()
        context, settings = upstream.callers_context(None), self._settings.current
        # Nova's word counts for more than our copy, which may be missing. A user's doesn't.
        lock = described if gate.is_service(context, settings) else _stored(context, described)
        attributes -= settings.writable
        enforced = settings.port_mode is Mode.ENFORCE and settings.enforces(described.project_id)
        if attributes and lock:
            call = Call({"context": context, "lock": lock, "attributes": attributes}, lambda: None)
            request = Request(call, settings, context.user_id)
            gate.decide(request, "update", {Protection.PORT: _on_every_port})
        elif attributes and enforced:
            raise exceptions.PortLockNotFound(id=described.device_id)
        return pecan.Response(status=204)
