"""Carry each lock and unlock over to Neutron."""

import functools
import time
from typing import Any

from oslo_config import cfg
from oslo_log import log
from sqlalchemy.orm import exc as orm_exc

from nova_port_lock.compute import connection, exceptions, servers
from nova_port_lock.compute.converge import converge
from nova_port_lock.compute.hooks import upstream
from nova_port_lock.network.errors import ExtensionMissing, NeutronError
from nova_port_lock.patching import Call

LOG = log.getLogger(__name__)

_RETRIES = 5
_WARNING_INTERVAL = 600
_next_warning = 0.0


def _warn_of_missing_extension(error: ExtensionMissing) -> None:
    global _next_warning
    if time.monotonic() >= _next_warning:
        _next_warning = time.monotonic() + _WARNING_INTERVAL
        LOG.warning("Server locks don't protect ports. %s Then run nova-port-lock-sync.", error)


def _reaches_neutron(context: Any, instance: Any) -> bool:
    try:
        read_nova = functools.partial(servers.read, context)
        wanted = {instance.uuid: servers.state_of(instance)}
        if not converge(connection.neutron(context), read_nova, wanted):
            return True
        LOG.warning("The server moved while its port lock was written.", instance=instance)
    except ExtensionMissing as error:
        _warn_of_missing_extension(error)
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


def _in_nova(call: Call) -> Any:
    """Run Nova's own code, again if need be: it fails if a rival has just removed the reason."""
    for _ in range(_RETRIES):
        try:
            return call.proceed()
        except orm_exc.StaleDataError:
            call["instance"].refresh()
    return call.proceed()


def _follow(verb: str, call: Call) -> Any:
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


HOOKS = {
    upstream.LOCK: functools.partial(_follow, "lock"),
    upstream.UNLOCK: functools.partial(_follow, "unlock"),
}
