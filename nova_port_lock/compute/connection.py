"""The hooks' one connection to Neutron, and how long they wait for it."""

from __future__ import annotations

import functools
import time
import weakref
from collections.abc import Callable
from typing import TypeVar

from neutronclient.common.exceptions import PortNotFoundClient
from nova.context import RequestContext
from nova.objects.instance import Instance
from oslo_config import cfg
from oslo_log import log

from nova_port_lock.network.client import Neutron
from nova_port_lock.network.errors import ExtensionMissing, NeutronError

LOG = log.getLogger(__name__)

_T = TypeVar("_T")


@functools.cache
def _shared() -> Neutron:
    # Made at first use: after a service forks, and never in one that has no
    # [neutron] account and no need of it.
    return Neutron.from_conf(cfg.CONF)


def neutron(context: RequestContext) -> Neutron:
    """Neutron on behalf of one request, with [port_lock] timeout running from now."""
    return _shared().for_request(context.global_id, cfg.CONF.port_lock.timeout)


class TimeBudget:
    """One [port_lock] timeout, shared by the calls that we add to a server's delete.

    Only the calls that fail use it up, or a server with many ports would run
    out of time on a healthy Neutron.
    """

    def __init__(self, instance: Instance) -> None:
        self._server_id: str = instance.uuid
        self._request_id: str = instance.obj_context.global_id
        self._seconds: float = cfg.CONF.port_lock.timeout

    def attempt(self, task: str, call: Callable[[Neutron], _T]) -> _T | None:
        """The call's result, or None with a warning: nothing that we add may fail a delete."""
        start = time.monotonic()
        try:
            return call(_shared().for_request(self._request_id, self._seconds))
        except ExtensionMissing:
            return None
        except Exception as error:
            self._seconds -= time.monotonic() - start
            if not isinstance(error.__cause__, PortNotFoundClient):
                LOG.warning(
                    "Could not %s: %s",
                    task,
                    error,
                    instance_uuid=self._server_id,
                    exc_info=not isinstance(error, NeutronError),
                )
            return None


# Can't be passed: Nova's own code runs between the hooks of a delete, and in several threads.
# All that they share is the Instance object, which Nova loads anew for each request.
_budgets: weakref.WeakKeyDictionary[Instance, TimeBudget] = weakref.WeakKeyDictionary()


def budget_for(instance: Instance) -> TimeBudget:
    """The budget of all hooks that a request runs for that Instance object."""
    return _budgets.setdefault(instance, TimeBudget(instance))
