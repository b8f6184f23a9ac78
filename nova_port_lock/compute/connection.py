"""The hooks' one connection to Neutron, and how long they wait for it."""

from __future__ import annotations

import contextlib
import functools
import time
import weakref
from collections.abc import Iterator
from typing import Any

from oslo_config import cfg
from oslo_context import context as oslo_context

from nova_port_lock.network.client import Neutron
from nova_port_lock.network.errors import NeutronError


@functools.cache
def _shared() -> Neutron:
    # Made at first use: after a service forks, and never in one that has no
    # [neutron] account and no need of it.
    return Neutron.from_conf(cfg.CONF)


def _request_id(context: Any = None) -> str:
    context = context or oslo_context.get_current()
    return str(context.global_id if context else oslo_context.generate_request_id())


def neutron(context: Any = None) -> Neutron:
    """Neutron on behalf of one request, with [port_lock] timeout running from now."""
    return _shared().for_request(_request_id(context), cfg.CONF.port_lock.timeout)


def unhurried_neutron(context: Any = None) -> Neutron:
    """Stays only because it was released."""
    return _shared().for_request(_request_id(context))


class Patience:
    """One [port_lock] timeout, shared by many calls.

    Only the calls that fail use it up, or a server with many ports would run
    out of time on a healthy Neutron.
    """

    def __init__(self, context: Any = None) -> None:
        # A compute deletes ports in a thread that has no current context, so pass it.
        self._request_id = _request_id(context)
        self._seconds: float = cfg.CONF.port_lock.timeout

    @contextlib.contextmanager
    def neutron(self) -> Iterator[Neutron]:
        start = time.monotonic()
        try:
            yield _shared().for_request(self._request_id, self._seconds)
        except NeutronError:
            self._seconds -= time.monotonic() - start
            raise


# Nova loads an Instance object for each request, and hands it from thread to thread.
_by_instance: weakref.WeakKeyDictionary[Any, Patience] = weakref.WeakKeyDictionary()


def patience_for(instance: Any) -> Patience:
    """One timeout, shared by all hooks that a request runs for that Instance object."""
    return _by_instance.setdefault(instance, Patience(instance.obj_context))


def patience_with(server_id: str) -> Patience:
    """Stays only because it was released."""
    return Patience()
