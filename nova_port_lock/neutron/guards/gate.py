"""Decide once for each request, before any plugin has acted on it."""

import contextvars
from collections.abc import Callable
from typing import Any

from nova_port_lock.neutron import conf, rules
from nova_port_lock.patching import Call, Wrapper

# Raises to refuse the call.
Check = Callable[[Call, rules.Settings], None]

# Set while an admitted call runs. What Neutron does on its behalf is not
# checked again, or a lock arriving midway could leave the request half done.
_admitted = contextvars.ContextVar("admitted", default=False)


def is_service(context: Any, settings: rules.Settings) -> bool:
    # Not context.is_admin or is_service_role: elevating a context grants both.
    roles = [*(context.roles or ()), *(context.service_roles or ())]
    return rules.is_service(context.user_id, context.project_id, roles, settings)


def guarded(check: Check, settings: conf.LiveSettings) -> Wrapper:
    def wrapper(call: Call) -> Any:
        current = settings.current
        if not _admitted.get() and not is_service(call["context"], current):
            check(call, current)
        token = _admitted.set(True)
        try:
            return call.proceed()
        finally:
            _admitted.reset(token)

    return wrapper
