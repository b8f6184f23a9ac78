"""All that we add to Nova."""

import functools
from typing import Any

from oslo_config import cfg
from oslo_log import log

from nova_port_lock import __version__
from nova_port_lock.compute import conf
from nova_port_lock.compute.hooks import (
    deletion,
    locking,
    network_calls,
    ping,
    stale_ports,
    upstream,
)
from nova_port_lock.patching import Call, Target, Wrapper

LOG = log.getLogger(__name__)


# Cached, so that a process that runs several services logs the line once.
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


def _announce_at_start(call: Call) -> Any:
    """The loader itself runs before Nova has set up logging."""
    _announce()
    return call.proceed()


def _get_client(call: Call) -> Any:
    return stale_ports.marked(network_calls.get_client(call), call["context"])


_HOOKS: dict[Target, Wrapper] = {
    upstream.GET_CLIENT: _get_client,
    **ping.HOOKS,
    **locking.HOOKS,
    **deletion.HOOKS,
    **network_calls.HOOKS,
    **stale_ports.HOOKS,
}
_HOOKS_ON_IMPORT: dict[Target, Wrapper] = {
    upstream.SERVICE_STARTS: _announce_at_start,
    **network_calls.HOOKS_ON_IMPORT,
    **stale_ports.HOOKS_ON_IMPORT,
}


def check() -> None:
    """Raise UnsupportedUpstream unless the hooks fit the installed Nova.

    This imports Nova's API, which monkey-patches a process that hasn't disabled that.
    """
    upstream.check({**_HOOKS, **_HOOKS_ON_IMPORT})


# With notification_format = both, Nova builds the loader twice.
@functools.cache
def install() -> None:
    upstream.wrap(_HOOKS)
    for target, wrapper in _HOOKS_ON_IMPORT.items():
        upstream.wrap_on_import(target, wrapper)
