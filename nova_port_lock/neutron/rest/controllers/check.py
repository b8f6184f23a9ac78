"""/v2.0/port-locks/check: may this user change a locked server's network through Nova?

Nova makes such a change as a service, which no guard would stop. So it asks first, with the
user's token, and the gate answers as it would if the user had come here.
"""

from __future__ import annotations

import uuid
from collections.abc import Iterator

import pecan
from neutron_lib.context import Context
from oslo_utils import uuidutils

from nova_port_lock import api
from nova_port_lock.neutron import conf, exceptions, upstream
from nova_port_lock.neutron.db import locks, ports
from nova_port_lock.neutron.exceptions import InvalidField
from nova_port_lock.neutron.gate import callers, passes, rules
from nova_port_lock.neutron.gate.decision import Decision
from nova_port_lock.neutron.guards import resources
from nova_port_lock.neutron.guards.findings import (
    Finding,
    Holder,
    KnownHolders,
    Protection,
    Resource,
)
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.rest import fields
from nova_port_lock.neutron.upstream import Body


def _described(sent: Body) -> api.Lock:
    lock = api.Lock.from_body({"locked_by": None, "reason": None, **sent})
    if not uuidutils.is_uuid_like(lock.device_id):
        raise InvalidField("device_id", "it must be a server's UUID")
    fields.identifier("project_id", lock.project_id)
    if lock.locked_by is not None:
        fields.choice("locked_by", lock.locked_by, api.LOCKED_BY)
    if not isinstance(lock.reason, (str, type(None))):
        raise InvalidField("reason", "it must be a text or null")
    reason = lock.reason and lock.reason[: api.MAX_REASON]
    return lock._replace(device_id=str(uuid.UUID(lock.device_id)), reason=reason)


def _stored(context: Context, server_id: str) -> api.Lock | None:
    lock = locks.find(context, server_id)
    is_own = lock and lock.project_id == context.project_id
    if lock and (is_own or callers.may(context, rules.GET_LOCK, lock.project_id)):
        return api.Lock(lock.id, lock.project_id, lock.locked_by, lock.reason)
    return None


def _on_every_port(request: Request) -> Iterator[Finding]:
    lock: api.Lock | None = request["lock"]
    if not (lock and request["changed"]):
        return
    server = Holder(lock.project_id, lock.device_id, lock.locked_by, lock.reason)
    own = sorted(ports.of_server(request.context, lock.device_id, lock.project_id))
    holders = [server._replace(port=id_, parent=Resource("port", id_)) for id_ in own] or [server]
    yield Finding(Resource("server", server.server), KnownHolders(*holders), request["changed"])


GUARDS = {Protection.PORT: _on_every_port}


def request_of(context: Context, settings: conf.Settings, body: Body) -> Request:
    try:
        described = _described({"project_id": context.project_id, **body[api.RESOURCE]})
        changed = frozenset(body["attributes"])
    except (KeyError, TypeError):
        cause = f"the body must have {api.RESOURCE}, with a device_id, and attributes"
        raise exceptions.InvalidPortLock(cause=cause) from None
    if not changed or not changed <= resources.changeable("server"):
        raise InvalidField("attributes", "it must list the attributes that would change")
    changed -= settings.writable_attributes
    # Nova's word counts for more than our copy, which may be missing. A user's doesn't.
    by_nova = callers.is_service(context, settings)
    lock = described if by_nova else _stored(context, described.device_id)
    mode = passes.mode_for(Protection.PORT, settings, described.project_id)
    if changed and not lock and mode is conf.Mode.ENFORCE:
        raise exceptions.PortLockNotFound(id=described.device_id)
    return Request(context, {"lock": lock, "changed": changed}, settings, context.user_id)


class CheckController:
    def __init__(self, settings: conf.Settings) -> None:
        self._settings = settings

    @upstream.expose()
    def index(self, **query: object) -> object:
        if pecan.request.method != "POST":
            raise exceptions.PortLockNotFound(id="check")
        body = fields.sent_body()
        request = request_of(upstream.callers_context(), self._settings, body)
        record_success = Decision(request, "update").enforce(GUARDS)
        # Nova says this before its change, and asks again without it once that has succeeded.
        if not body.get("pending"):
            record_success()
        return pecan.Response(status=204)
