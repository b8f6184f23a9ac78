"""Ask a compute or a conductor whether it has the hooks, and answer that. Internal.

The question is Nova's own ping, which a host without our answer returns with no error in its log.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import oslo_messaging
from nova import rpc
from oslo_config import cfg

from nova_port_lock import __version__
from nova_port_lock.compute import database
from nova_port_lock.compute.hooks import upstream
from nova_port_lock.network import session
from nova_port_lock.network.errors import Misconfigured
from nova_port_lock.patching import Call

# The ping's argument, and the key that we add to its answer. Other releases rely on it.
_QUESTION = "nova-port-lock"


class Hooks(NamedTuple):
    version: str
    service_tokens: bool


def _sends_service_tokens() -> bool:
    """Without an account, Nova logs a warning and sends none."""
    try:
        session.load(cfg.CONF, "service_user")
    except Misconfigured:
        return False
    return bool(cfg.CONF.service_user.send_service_user_token)


def _answer(call: Call) -> Any:
    answer = call.proceed()
    if call["arg"] == _QUESTION:
        answer[_QUESTION] = Hooks(__version__, _sends_service_tokens())._asdict()
    return answer


def ask(transport: Any, topic: str, host: str, timeout: float) -> Hooks | None:
    """None from a host that is stock, or has release 1.1 or older: the two answer alike."""
    target = oslo_messaging.Target(topic=topic, server=host, namespace="baseapi", version="1.0")
    client = oslo_messaging.get_rpc_client(
        transport, target, timeout=timeout, serializer=rpc.RequestContextSerializer(None)
    )
    hooks = client.call(database.admin_context(), "ping", arg=_QUESTION).get(_QUESTION)
    return Hooks(hooks["version"], hooks["service_tokens"]) if hooks else None


HOOKS = {upstream.PING: _answer}
