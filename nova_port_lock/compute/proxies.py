"""Refuse Nova's own network calls on a locked server.

They carry Nova's service token, so Neutron lets them through.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from oslo_log import log

from nova_port_lock.compute import connection, exceptions, upstream
from nova_port_lock.network.errors import NeutronError
from nova_port_lock.patching import Call, Wrapper

LOG = log.getLogger(__name__)


@contextlib.contextmanager
def _asking_neutron() -> Iterator[None]:
    try:
        yield
    except NeutronError as error:
        LOG.warning("Could not check for a port lock: %s", error)
        raise exceptions.NeutronDidNotConfirm(
            "Nothing was changed: Neutron could not be asked about port locks. Try again later."
        ) from error


def _check_server(context: Any, instance: Any) -> None:
    if instance is None or not instance.locked:
        return
    with _asking_neutron():
        if connection.neutron(context).has_extension():
            raise exceptions.ServerLocked(
                f"Server {instance.uuid} is locked, and so is its network. "
                f"Unlock it first: openstack server unlock {instance.uuid}"
            )


def _check_floating_ip(context: Any, address: str) -> None:
    """The address may point to another server than the one named, or to a subport."""
    with _asking_neutron():
        neutron = connection.neutron(context)
        project_id = None if context.is_admin else context.project_id
        if neutron.has_extension() and (port := neutron.locked_port_behind(address, project_id)):
            raise exceptions.ServerLocked(
                f"Floating IP {address} points to port {port}, which belongs to a locked "
                "server. Unlock it first: openstack server unlock SERVER"
            )


def _guard(floating_address: Callable[[Call], str] | None = None) -> Wrapper:
    def guard(call: Call) -> Any:
        _check_server(call["context"], call["instance"])
        if floating_address:
            _check_floating_ip(call["context"], floating_address(call))
        return call.proceed()

    return guard


def restore_status(call: Call) -> Any:
    """addFloatingIp rewrites every error as a 400. Give ours their own status back."""
    try:
        return call.proceed()
    except Exception as error:
        ours = error.__context__
        if isinstance(ours, (exceptions.ServerLocked, exceptions.NeutronDidNotConfirm)):
            raise ours from None
        raise


HOOKS = {
    upstream.ADD_GROUP: _guard(),
    upstream.REMOVE_GROUP: _guard(),
    upstream.ADD_FIXED_IP: _guard(),
    upstream.REMOVE_FIXED_IP: _guard(),
    upstream.REMOVE_FLOATING_IP: _guard(),
    upstream.ADD_FLOATING_IP: _guard(lambda call: call["floating_address"]),
    upstream.DELETE_FLOATING_IP: _guard(lambda call: call["floating_ip"]["floating_ip_address"]),
}
