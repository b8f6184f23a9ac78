"""The hooks' one connection to Neutron, and how long they wait for it."""

from __future__ import annotations

import contextlib
import contextvars
import functools
import time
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
    """For a question that Nova's own work depends on: giving up early would fail that work."""
    return _shared().for_request(_request_id(context))


class Patience:
    """One [port_lock] timeout, shared by many calls.

    Only the calls that fail use it up, or a server with many ports would run
    out of time on a healthy Neutron.
    """

    def __init__(self) -> None:
        self._seconds: float = cfg.CONF.port_lock.timeout

    @contextlib.contextmanager
    def neutron(self) -> Iterator[Neutron]:
        start = time.monotonic()
        try:
            yield _shared().for_request(_request_id(), self._seconds)
        except NeutronError:
            self._seconds -= time.monotonic() - start
            raise


_latest: contextvars.ContextVar[tuple[str, str, Patience]] = contextvars.ContextVar("patience")


def patience_with(server_id: str) -> Patience:
    """One timeout, shared by all hooks that the current request runs for that server."""
    request_id = _request_id()
    latest = _latest.get(None)
    if latest is None or latest[:2] != (request_id, server_id):
        latest = (request_id, server_id, Patience())
        _latest.set(latest)
    return latest[2]
