"""Carry each lock, unlock and delete of a server over to its lock in Neutron."""

import functools

from cachetools.func import ttl_cache
from nova.context import RequestContext
from nova.objects.instance import Instance
from oslo_config import cfg
from oslo_log import log
from sqlalchemy.orm import exc as orm_exc

from nova_port_lock.compute import connection, exceptions, servers
from nova_port_lock.compute.converge import converge
from nova_port_lock.compute.hooks import upstream
from nova_port_lock.network.errors import ExtensionMissing, NeutronError
from nova_port_lock.patching import Call, Target, Wrapper

LOG = log.getLogger(__name__)

_RETRIES = 5


@ttl_cache(ttl=600)
def _warn_every_ten_minutes(message: str) -> None:
    LOG.warning("%s", message)


def _reaches_neutron(context: RequestContext, instance: Instance) -> bool:
    try:
        read_nova = functools.partial(servers.read, context)
        wanted = {instance.uuid: servers.state_of(instance)}
        if not converge(connection.neutron(context), read_nova, wanted):
            return True
        LOG.warning("The server moved while its port lock was written.", instance=instance)
    except ExtensionMissing as error:
        _warn_every_ten_minutes(
            f"Server locks don't protect ports. {error} Then run nova-port-lock-sync."
        )
        return True
    except Exception as error:
        LOG.warning(
            "The port lock may differ from the server's lock until the command is repeated "
            "or nova-port-lock-sync runs: %s",
            error,
            instance=instance,
            exc_info=not isinstance(error, NeutronError),
        )
    return False


def _in_nova(call: Call) -> object:
    """Run Nova's own code, again if need be: it fails if a rival has just removed the reason."""
    for _ in range(_RETRIES):
        try:
            return call.proceed()
        except orm_exc.StaleDataError:
            call["instance"].refresh()
    return call.proceed()


def _follow(verb: str, call: Call) -> object:
    result = _in_nova(call)
    context, instance = call["context"], call["instance"]
    if _reaches_neutron(context, instance):
        return result
    # nova-manage has no user. It locks for the length of a job, and an error
    # here would leave the server locked with the job not done.
    if cfg.CONF.port_lock.on_failure.lower() == "warn" or context.user_id is None:
        return result
    # The cause stays in the log: it can name internal endpoints.
    raise exceptions.NeutronDidNotConfirm(
        f"Server {instance.uuid} is {verb}ed, but its ports are not yet confirmed {verb}ed by "
        f"Neutron. Repeat the command: openstack server {verb} {instance.uuid}"
    )


def _release_after_destroy(call: Call) -> object:
    instance = call["self"]
    result = call.proceed()
    # A hard delete drops the spare copy of a cross-cell resize; the server lives.
    # And a compute service only forwards the call: the conductor then gets here.
    if not call["hard_delete"] and instance.indirection_api is None:
        gone = {instance.uuid: None}
        connection.budget_for(instance).attempt(
            "release the port lock; nova-port-lock-sync will",
            lambda neutron: converge(neutron, lambda ids: gone, gone),
        )
    return result


HOOKS: dict[Target, Wrapper] = {
    upstream.DESTROY: _release_after_destroy,
    upstream.LOCK: functools.partial(_follow, "lock"),
    upstream.UNLOCK: functools.partial(_follow, "unlock"),
}
