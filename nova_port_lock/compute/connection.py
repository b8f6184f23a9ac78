"""The hooks' one connection to Neutron."""

import functools
from typing import Any

from oslo_config import cfg
from oslo_context import context as oslo_context

from nova_port_lock.network.client import Neutron


@functools.cache
def _shared() -> Neutron:
    # Made at first use: after a service forks, and never in one that has no
    # [neutron] account and no need of it.
    return Neutron.from_conf(cfg.CONF)


def neutron(context: Any = None) -> Neutron:
    """Neutron on behalf of one request, with [port_lock] timeout running from now."""
    context = context or oslo_context.get_current()
    request_id = context.global_id if context else oslo_context.generate_request_id()
    return _shared().for_request(request_id, cfg.CONF.port_lock.timeout)
