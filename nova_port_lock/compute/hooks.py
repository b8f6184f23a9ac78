"""All that we add to Nova."""

import functools

from nova_port_lock.compute import deletion, locking, proxies, upstream
from nova_port_lock.patching import Target, Wrapper

_HOOKS: dict[Target, Wrapper] = {**locking.HOOKS, **deletion.HOOKS, **proxies.HOOKS}


def check() -> None:
    """Raise UnsupportedUpstream unless the hooks fit the installed Nova."""
    upstream.check(_HOOKS)


# With notification_format = both, Nova builds the loader twice.
@functools.cache
def install() -> None:
    upstream.wrap(_HOOKS)
    upstream.wrap_on_import(upstream.DISPATCH, proxies.restore_status)
