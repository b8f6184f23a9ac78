"""Let go of ports and locks when Nova deletes them. Nothing here may fail a delete."""

from typing import Any

from oslo_log import log

from nova_port_lock.compute import connection
from nova_port_lock.compute.converge import converge
from nova_port_lock.compute.hooks import unbinding, upstream
from nova_port_lock.network.errors import ExtensionMissing, NeutronError
from nova_port_lock.patching import Call

LOG = log.getLogger(__name__)


def _delete_ports(call: Call) -> Any:
    instance, client = call["instance"], call["neutron"]
    if not call["ports"]:
        return call.proceed()

    def keep(port_id: str) -> None:
        call["self"]._unbind_ports(instance.obj_context, [port_id], client)

    patience = connection.patience_for(instance)
    return call.proceed(neutron=unbinding.Deleter(client, instance, patience, keep))


def _release(instance: Any) -> None:
    server_id = instance.uuid
    gone = {server_id: None}
    try:
        with connection.patience_for(instance).neutron() as neutron:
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
        _release(instance)
    return result


HOOKS = {
    upstream.DELETE_PORTS: _delete_ports,
    upstream.DESTROY: _release_after_destroy,
}
