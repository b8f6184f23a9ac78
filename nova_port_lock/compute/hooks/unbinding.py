"""Delete a port with the user's token, which may not remove one that is protected."""

from __future__ import annotations

import shlex
import time
from collections.abc import Callable
from typing import Any

from neutronclient.common import exceptions as client_exceptions
from nova import exception as nova_exception
from oslo_log import log

from nova_port_lock import api
from nova_port_lock.compute.connection import Patience
from nova_port_lock.compute.hooks import stale_ports
from nova_port_lock.network.client import Neutron
from nova_port_lock.network.errors import ExtensionMissing, NeutronError
from nova_port_lock.network.refusals import Refused
from nova_port_lock.text import printable

LOG = log.getLogger(__name__)

_REMEMBER_SECONDS = 60
# Whether Neutron may protect a port that is merely in use, and until when we believe it.
_remembered = (True, float("-inf"))


def _ask_about_in_use(neutron: Neutron) -> bool:
    global _remembered
    try:
        settings = neutron.settings()
        protects = settings is None or settings["in_use_protection"] != "off"
    except ExtensionMissing:
        protects = False
    _remembered = (protects, time.monotonic() + _REMEMBER_SECONDS)
    return protects


def _has_address_lock(error: Exception) -> bool:
    return isinstance(error, Refused) and error.kind == api.ADDRESS_LOCKED


class Deleter:
    """Stands in for Nova's Neutron client while Nova deletes the ports of one server."""

    def __init__(
        self,
        client: Any,
        instance: Any,
        patience: Patience,
        keep: Callable[[str], None] | None = None,
    ) -> None:
        """`keep` lets go of a port that must outlive the server, as Nova does of a user's own."""
        self._client = client
        self._instance = instance
        self._patience = patience
        self._keep = keep
        # Putting a port back matters more than all else, so earlier waits don't shorten it.
        self._patience_to_restore = Patience(instance.obj_context)
        self._unbind_first = self._may_be_protected()

    def delete_port(self, port_id: str) -> None:
        port = self._read(port_id) if self._unbind_first else None
        try:
            try:
                self._unbind_and_delete(port_id, port)
            except (Refused, nova_exception.Forbidden) as refusal:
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
            if not isinstance(error, Refused):
                raise
            if self._do_without(port_id, port, error):
                return
            if trunk := port and port.get("trunk_details"):
                # The refusal would advise an unlock, which can't help. Stock fails so.
                raise client_exceptions.Conflict(
                    f"Port {port_id} is currently a parent port for trunk {trunk['trunk_id']}."
                ) from None
            raise

    def _do_without(self, port_id: str, port: dict[str, Any] | None, refusal: Refused) -> bool:
        """Go on without the delete, if the port is meant to stay. False if it isn't."""
        server_id = self._instance.uuid
        if not _has_address_lock(refusal):
            anothers = refusal.is_for_another(server_id) if port is None else not self._is_own(port)
            if anothers:
                stale_ports.log_left_alone(port_id, server_id)
                return True
            # Without a service token, the server's own port may be held as another's VIP.
            if refusal.kind != api.PATH_LOCKED:
                return False
        if self._keep is None:
            return False
        LOG.info("Keeping port %s: its address is locked.", port_id, instance_uuid=server_id)
        self._keep(port_id)
        return True

    def _may_be_protected(self) -> bool:
        protects_in_use, until = _remembered
        if self._instance.locked:
            return True
        return protects_in_use if time.monotonic() < until else self._protects_in_use_now()

    def _protects_in_use_now(self) -> bool:
        try:
            with self._patience.neutron() as neutron:
                return _ask_about_in_use(neutron)
        except Exception as error:
            self._warn("ask Neutron for its modes", error)
            return True

    def _read(self, port_id: str) -> dict[str, Any] | None:
        try:
            with self._patience.neutron() as neutron:
                return neutron.attachment(port_id)
        except Exception as error:
            self._warn(f"unbind port {port_id} before deleting it", error)
            return None

    def _is_own(self, port: dict[str, Any]) -> bool:
        return bool(port["device_id"].lower() == self._instance.uuid)

    def _may_unbind(self, port: dict[str, Any] | None) -> bool:
        """Never what we can't restore, and never a trunk's parent, whose delete must fail.

        Binding a running guest's port again would leave it DOWN on OVN.
        """
        if port is None or api.LOCKED not in port or port.get("trunk_details"):
            return False
        return self._is_own(port) and bool(port["device_owner"] or port.get("binding:host_id"))

    def _unbind_and_delete(self, port_id: str, port: dict[str, Any] | None) -> None:
        if self._may_unbind(port):
            try:
                with self._patience.neutron() as neutron:
                    neutron.for_server(self._instance.uuid).unbind(port_id)
            except Exception as error:
                self._warn(f"unbind port {port_id} before deleting it", error)
        self._client.delete_port(port_id)

    def _restore(self, port_id: str, port: dict[str, Any]) -> None:
        try:
            with self._patience_to_restore.neutron() as neutron:
                neutron.for_server(self._instance.uuid).rebind(port_id, port)
        except Exception as error:
            # The server's owner may have chosen the device_owner.
            host, owner = port.get("binding:host_id") or "", port["device_owner"]
            command = shlex.join([f"--host={host}", f"--device-owner={owner}", port_id])
            self._warn(
                f"bind port {port_id} again after its delete failed. If the server is to keep "
                f"it: openstack port set {printable(command)}",
                error,
            )

    def _warn(self, task: str, error: Exception) -> None:
        """Callers catch every error and log it here: nothing that we add may fail a delete."""
        expected = isinstance(error, NeutronError)
        if getattr(error, "status", None) != 404:
            LOG.warning(
                "Could not %s: %s",
                task,
                error,
                instance_uuid=self._instance.uuid,
                exc_info=not expected,
            )
