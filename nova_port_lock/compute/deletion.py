"""Let go of ports and locks when Nova deletes them. Nothing here may fail a delete."""

import contextlib
from collections.abc import Iterator
from typing import Any

from oslo_log import log

from nova_port_lock.compute import connection, upstream
from nova_port_lock.compute.converge import converge
from nova_port_lock.network.errors import ExtensionMissing, NeutronError
from nova_port_lock.patching import Call

LOG = log.getLogger(__name__)


@contextlib.contextmanager
def _best_effort(task: str, server_id: str) -> Iterator[None]:
    try:
        yield
    except ExtensionMissing:
        pass
    except Exception as error:
        unexpected = not isinstance(error, NeutronError)
        LOG.warning("Could not %s: %s", task, error, instance_uuid=server_id, exc_info=unexpected)


def _unbind(port_id: str) -> None:
    try:
        connection.neutron().unbind(port_id)
    except NeutronError as error:
        if error.status != 404:
            raise


def _unbind_before_delete(call: Call) -> Any:
    """Nova deletes with the user's token, which may not remove a port that is in use."""
    server_id, ports = call["instance"].uuid, call["ports"]
    with _best_effort("unbind the ports before deleting them", server_id):
        if ports and connection.neutron().has_extension():
            for port_id in ports:
                with _best_effort(f"unbind port {port_id} before deleting it", server_id):
                    _unbind(port_id)
    return call.proceed()


def _release_after_destroy(call: Call) -> Any:
    instance = call["self"]
    result = call.proceed()
    # A hard delete drops the spare copy of a cross-cell resize; the server lives.
    # And a compute service only forwards the call: the conductor then gets here.
    if not call["hard_delete"] and instance.indirection_api is None:
        gone = {instance.uuid: None}
        with _best_effort("release the port lock; nova-port-lock-sync will", instance.uuid):
            converge(connection.neutron(), lambda ids: gone, gone)
    return result


HOOKS = {
    upstream.DELETE_PORTS: _unbind_before_delete,
    upstream.DESTROY: _release_after_destroy,
}
