"""Delete a port with the user's token, which may not remove one that is protected."""

from __future__ import annotations

import time
from typing import Any

from neutronclient.common import exceptions as client_exceptions
from nova import exception as nova_exception
from oslo_log import log

from nova_port_lock import api
from nova_port_lock.compute.connection import Patience
from nova_port_lock.network.client import Neutron
from nova_port_lock.network.errors import ExtensionMissing, NeutronError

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


class Deleter:
    """Stands in for Nova's Neutron client while Nova deletes the ports of one server."""

    def __init__(self, client: Any, instance: Any, patience: Patience) -> None:
        self._client = client
        self._instance = instance
        self._patience = patience
        # Putting a port back matters more than all else, so earlier waits don't shorten it.
        self._patience_to_restore = Patience()
        self._unbind_first = self._may_be_protected()

    def delete_port(self, port_id: str) -> None:
        if self._unbind_first:
            self._unbind_and_delete(port_id, self._read(port_id))
            return
        try:
            self._client.delete_port(port_id)
        except (client_exceptions.Conflict, nova_exception.Forbidden) as refusal:
            port = self._read(port_id)
            if port is None or not self._unbinding_helps(port, refusal):
                raise
            self._unbind_and_delete(port_id, port)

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

    def _unbinding_helps(self, port: dict[str, Any], refusal: Exception) -> bool:
        """False if Neutron refused for a reason of its own, as it does for a trunk's parent."""
        by_policy = isinstance(refusal, nova_exception.Forbidden)
        return bool(port[api.LOCKED]) or by_policy or self._protects_in_use_now()

    def _read(self, port_id: str) -> dict[str, Any] | None:
        """What to put back. None leaves the port alone: we never unbind what we can't restore."""
        try:
            with self._patience.neutron() as neutron:
                port = neutron.attachment(port_id)
        except Exception as error:
            self._warn(f"unbind port {port_id} before deleting it", error)
            return None
        return port if api.LOCKED in port and port["device_owner"] else None

    def _unbind_and_delete(self, port_id: str, port: dict[str, Any] | None) -> None:
        if port is None:
            self._client.delete_port(port_id)
            return
        try:
            with self._patience.neutron() as neutron:
                neutron.unbind(port_id)
        except Exception as error:
            self._warn(f"unbind port {port_id} before deleting it", error)
        try:
            self._client.delete_port(port_id)
        except client_exceptions.NotFound:
            raise
        except Exception:
            # Also after an unbind that failed: it may have been carried out all the same.
            self._restore(port_id, port)
            raise

    def _restore(self, port_id: str, port: dict[str, Any]) -> None:
        try:
            with self._patience_to_restore.neutron() as neutron:
                neutron.rebind(port_id, port)
        except Exception as error:
            self._warn(
                f"bind port {port_id} again after its delete failed. If the server is to keep "
                f"it: openstack port set --host {port['binding:host_id']} "
                f"--device-owner {port['device_owner']} {port_id}",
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
