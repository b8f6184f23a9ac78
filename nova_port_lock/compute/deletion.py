"""Let go of ports and locks when Nova deletes them. Nothing here may fail a delete."""

from typing import Any

from oslo_log import log

from nova_port_lock.compute import connection, remembered, unbinding, upstream
from nova_port_lock.compute.converge import converge
from nova_port_lock.network.errors import ExtensionMissing, NeutronError
from nova_port_lock.patching import Call

LOG = log.getLogger(__name__)


def _delete_ports(call: Call) -> Any:
    instance = call["instance"]
    ports = remembered.without_known_strangers(call["ports"])
    if not ports:
        return None
    deleter = unbinding.Deleter(call["neutron"], instance, connection.patience_with(instance.uuid))
    return call.proceed(neutron=deleter, ports=ports)


def _release(server_id: str) -> None:
    gone = {server_id: None}
    try:
        with connection.patience_with(server_id).neutron() as neutron:
            converge(neutron, lambda ids: gone, gone)
    except ExtensionMissing:
        pass
    except Exception as error:
        LOG.warning(
            "Could not release the port lock; nova-port-lock-sync will: %s",
            error,
            instance_uuid=server_id,
            exc_info=not isinstance(error, NeutronError),
        )


def _release_after_destroy(call: Call) -> Any:
    instance = call["self"]
    result = call.proceed()
    # A hard delete drops the spare copy of a cross-cell resize; the server lives.
    # And a compute service only forwards the call: the conductor then gets here.
    if not call["hard_delete"] and instance.indirection_api is None:
        _release(instance.uuid)
    return result


HOOKS = {
    upstream.DELETE_PORTS: _delete_ports,
    upstream.DESTROY: _release_after_destroy,
}
