"""Let Nova delete a protected port, which it does with the user's token, by unbinding it first."""

from __future__ import annotations

import shlex
import threading

import cachetools
from neutronclient.common import exceptions as client_exceptions
from nova import exception as nova_exception
from nova.network.neutron import API, ClientWrapper
from nova.objects.instance import Instance
from oslo_log import log

from nova_port_lock import api
from nova_port_lock.compute import connection
from nova_port_lock.compute.hooks import stale_ports, upstream
from nova_port_lock.network.client import Attachment, Neutron
from nova_port_lock.network.errors import ExtensionMissing, PortLockConflict
from nova_port_lock.patching import Call
from nova_port_lock.text import printable

LOG = log.getLogger(__name__)


# Kept for a minute, or every delete of an unlocked server would cost a request.
@cachetools.cached(cachetools.TTLCache(1, ttl=60), key=lambda neutron: (), lock=threading.Lock())
def _protects_ports_in_use(neutron: Neutron) -> bool:
    try:
        return neutron.settings()["in_use_protection"] != "off"
    except ExtensionMissing:
        return False


def _has_address_lock(error: Exception) -> bool:
    return isinstance(error, PortLockConflict) and error.kind == api.ADDRESS_LOCKED


class _UnbindingClient:
    """Stands in for Nova's Neutron client while Nova deletes the ports of one server."""

    def __init__(self, network_api: API, client: ClientWrapper, instance: Instance) -> None:
        self._network_api = network_api
        self._client = client
        self._instance = instance
        self._budget = connection.budget_for(instance)
        # Putting a port back matters more than all else, so earlier waits don't shorten it.
        self._budget_to_restore = connection.TimeBudget(instance)
        self._unbind_first = instance.locked or self._may_protect_ports_in_use()

    def delete_port(self, port_id: str) -> None:
        port = self._read(port_id) if self._unbind_first else None
        try:
            try:
                self._unbind_and_delete(port_id, port)
            except (PortLockConflict, nova_exception.Forbidden) as refusal:
                if _has_address_lock(refusal):
                    raise
                # The mode or the lock is newer than we knew, or the first unbind failed.
                port = port or self._read(port_id)
                if not self._may_unbind(port):
                    raise
                self._unbind_and_delete(port_id, port)
        except client_exceptions.NotFound:
            raise
        except Exception as error:
            # Also after an unbind that failed: it may have been carried out all the same.
            if port and self._may_unbind(port):
                self._restore(port_id, port)
            if not isinstance(error, PortLockConflict):
                raise
            if self._leave_behind(port_id, port, error):
                return
            if port and port.trunk_id:
                # The refusal would advise an unlock, which can't help. Stock fails so.
                raise client_exceptions.Conflict(
                    f"Port {port_id} is currently a parent port for trunk {port.trunk_id}."
                ) from None
            raise

    def _leave_behind(
        self, port_id: str, port: Attachment | None, refusal: PortLockConflict
    ) -> bool:
        """Go on without the delete, if the port is meant to stay. False if it isn't."""
        server_id = self._instance.uuid
        if not _has_address_lock(refusal):
            if port.server_id != server_id if port else refusal.is_for_another(server_id):
                stale_ports.log_left_alone(port_id, server_id)
                return True
            # Without a service token, the server's own port may be held as another's VIP.
            if refusal.kind != api.PATH_LOCKED:
                return False
        LOG.info("Keeping port %s: its address is locked.", port_id, instance_uuid=server_id)
        # As Nova lets go of a port that a user gave it.
        self._network_api._unbind_ports(self._instance.obj_context, [port_id], self._client)
        return True

    def _may_protect_ports_in_use(self) -> bool:
        answer = self._budget.attempt("ask Neutron for its modes", _protects_ports_in_use)
        return answer is None or answer

    def _read(self, port_id: str) -> Attachment | None:
        task = f"unbind port {port_id} before deleting it"
        return self._budget.attempt(task, lambda neutron: neutron.attachment(port_id))

    def _may_unbind(self, port: Attachment | None) -> bool:
        """Never what we can't restore, and never a trunk's parent, whose delete must fail.

        Binding a running guest's port again would leave it DOWN on OVN.
        """
        if port is None or not port.is_lockable or port.trunk_id:
            return False
        return port.server_id == self._instance.uuid and bool(port.owner or port.host)

    def _unbind_and_delete(self, port_id: str, port: Attachment | None) -> None:
        if self._may_unbind(port):
            self._budget.attempt(
                f"unbind port {port_id} before deleting it",
                lambda neutron: neutron.bind(port_id, self._instance.uuid, host=None, owner=""),
            )
        self._client.delete_port(port_id)

    def _restore(self, port_id: str, port: Attachment) -> None:
        # A user may have chosen the owner.
        arguments = shlex.join([f"--host={port.host or ''}", f"--device-owner={port.owner}"])
        self._budget_to_restore.attempt(
            f"bind port {port_id} again after its delete failed. If the server is to keep it: "
            f"openstack port set {printable(arguments)} {port_id}",
            lambda neutron: neutron.bind(port_id, self._instance.uuid, port.host, port.owner),
        )


def _delete_ports(call: Call) -> object:
    if not call["ports"]:
        return call.proceed()
    return call.proceed(neutron=_UnbindingClient(call["self"], call["neutron"], call["instance"]))


HOOKS = {upstream.DELETE_PORTS: _delete_ports}
