"""What wraps Nova's code. Each module has a table of its hooks; upstream.py lists their targets."""

import functools

from oslo_config import cfg
from oslo_log import log

from nova_port_lock import __version__
from nova_port_lock.compute import conf
from nova_port_lock.compute.hooks import (
    locking,
    network_calls,
    ping,
    stale_ports,
    unbinding,
    upstream,
)
from nova_port_lock.patching import Call, Target, Wrapper

LOG = log.getLogger(__name__)


# Cached, so that a process that runs several services logs this once.
@functools.cache
def _announce() -> None:
    options = cfg.CONF.port_lock
    LOG.info(
        "nova-port-lock %s: hooks loaded, on_failure = %s, timeout = %g",
        __version__,
        options.on_failure.lower(),
        options.timeout,
    )
    for warning in conf.warnings(cfg.CONF):
        LOG.warning("%s", warning)


def _announce_at_start(call: Call) -> object:
    """The loader itself runs before Nova has set up logging."""
    _announce()
    return call.proceed()


def _get_client(call: Call) -> object:
    return stale_ports.naming_the_server(network_calls.get_client(call), call["context"])


HOOKS: dict[Target, Wrapper] = {
    upstream.SERVICE_STARTS: _announce_at_start,
    upstream.GET_CLIENT: _get_client,
    **locking.HOOKS,
    **network_calls.HOOKS,
    **ping.HOOKS,
    **stale_ports.HOOKS,
    **unbinding.HOOKS,
}


# With notification_format = both, Nova builds the loader twice.
@functools.cache
def install() -> None:
    upstream.wrap(HOOKS)
