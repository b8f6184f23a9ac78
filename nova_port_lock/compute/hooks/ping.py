"""Tell `nova-port-lock-status hosts` that this compute or conductor has the hooks.

The question is Nova's own ping, which a stock host answers with no error in its log.
"""

from oslo_config import cfg

from nova_port_lock import __version__
from nova_port_lock.compute.hooks import upstream
from nova_port_lock.network import session
from nova_port_lock.network.errors import Misconfigured
from nova_port_lock.patching import Call

# The ping's argument, and the key that we add to its answer. Other releases rely on it.
QUESTION = "nova-port-lock"


def _sends_service_tokens() -> bool:
    try:
        session.load(cfg.CONF, "service_user")
    except Misconfigured:
        # Without an account, Nova logs a warning and sends none.
        return False
    return bool(cfg.CONF.service_user.send_service_user_token)


def _answer(call: Call) -> object:
    answer = call.proceed()
    if call["arg"] == QUESTION:
        answer[QUESTION] = {"version": __version__, "service_tokens": _sends_service_tokens()}
    return answer


HOOKS = {upstream.PING: _answer}
