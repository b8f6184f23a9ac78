"""Keystone sessions, made from nova.conf, that keep to a deadline."""

from __future__ import annotations

import contextlib
import contextvars
import time
from collections.abc import Iterator
from typing import Any

import requests
import urllib3
from keystoneauth1 import exceptions, identity, loading, session
from oslo_config import cfg

from nova_port_lock.network import errors

# Nova's default for `timeout` is to wait for ever.
_DEFAULT_TIMEOUT = 60

# Can't be passed: all threads share the session, and a login gets no request's arguments.
_deadline: contextvars.ContextVar[float | None] = contextvars.ContextVar("deadline", default=None)


@contextlib.contextmanager
def until(deadline: float | None) -> Iterator[None]:
    """Fail the requests made in this block once time.monotonic() passes `deadline`."""
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


class _Session(session.Session):
    # Logging in comes through here too, so the deadline covers Keystone.
    def request(self, *args: Any, **kwargs: Any) -> requests.Response:
        limit = self.timeout or _DEFAULT_TIMEOUT
        deadline = _deadline.get()
        if deadline is not None:
            limit = min(limit, deadline - time.monotonic())
        if limit <= 0:
            raise exceptions.ConnectTimeout("[port_lock] timeout has passed")
        kwargs["timeout"] = urllib3.Timeout(total=limit)
        return super().request(*args, **kwargs)


class _Loader(loading.session.Session):
    @property
    def plugin_class(self) -> type[session.Session]:
        return _Session


def load(conf: cfg.ConfigOpts, group: str) -> session.Session:
    """A session for the account in that section of nova.conf."""
    with errors.translated(group):
        auth = loading.load_auth_from_conf_options(conf, group)
    if auth is None:
        raise errors.Misconfigured(
            f"nova.conf has no [{group}] account: set auth_type and its credentials there."
        )
    return _Loader().load_from_conf_options(conf, group, auth=auth)


def role_names(conf: cfg.ConfigOpts, group: str) -> set[str]:
    """The roles in a token of that account, in lower case."""
    account = load(conf, group)
    if not isinstance(account.auth, identity.BaseIdentityPlugin):
        raise errors.Misconfigured(f"[{group}] auth_type must name a Keystone login.")
    with errors.translated(group):
        return {name.lower() for name in account.auth.get_access(account).role_names or ()}
