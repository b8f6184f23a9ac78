"""Show each refusal, on whichever page it happens.

Horizon's forms and actions variously drop a 409's text, replace it with a guess, or take it for
"unauthorized". So we catch it below all of them, on the HTTP session of Horizon's Neutron client.
"""

from __future__ import annotations

import functools
import logging
import weakref
from typing import Any

from horizon import exceptions, messages
from openstack_dashboard.api import neutron, nova

from nova_port_lock import api, sdk
from nova_port_lock.dashboard import locks, wording
from nova_port_lock.patching import Call

LOG = logging.getLogger(__name__)


class Refused(exceptions.HandledException, exceptions.Conflict):
    """A refusal that the user was told of. Horizon takes its usual way back, and adds no guess."""

    def __init__(self, text: str) -> None:
        super().__init__([exceptions.Conflict, exceptions.Conflict(text), None])
        self.args = (text,)


def _message_of_ours(response: Any) -> str | None:
    if response.status_code != 409:
        return None
    try:
        error = response.json()["NeutronError"]
        return str(error["message"]) if error["type"] in api.REFUSALS else None
    except (ValueError, KeyError, TypeError):
        return None


def _names(request: Any, message: str) -> dict[str, str]:
    names = {}
    try:
        entries = [sdk.PathEntry(type=kind, id=id_) for kind, id_ in wording.resources_in(message)]
        for found in sdk.resources_of(neutron.networkclient(request), entries).values():
            names[found.id] = found.name or found.floating_ip_address
        if server := wording.server_in(message):
            names[server] = nova.server_get(request, server).name
    except locks.SERVICE_ERRORS as error:
        LOG.warning("Showing a refusal with ids, as a name can't be read: %s", error)
    return names


def _on_response(request_ref: weakref.ref[Any], response: Any, **kwargs: Any) -> None:
    message, request = _message_of_ours(response), request_ref()
    if message is not None and request is not None:
        text = wording.for_horizon(message, _names(request, message))
        messages.error(request, text, extra_tags="port-lock")
        raise Refused(text)


def watch_client(call: Call) -> Any:
    client = call.proceed()
    # Horizon makes one client for each request, and keeps it for as long as the request lives.
    hooks = client.session.session.hooks["response"]
    if not any(getattr(hook, "func", None) is _on_response for hook in hooks):
        hooks.append(functools.partial(_on_response, weakref.ref(call["request"])))
    return client


def show_on_angular_pages(call: Call) -> Any:
    """Panels such as Trunks call Horizon's REST API, and ignore the messages in its answers."""
    return ["port_lock/angular.html" if name == "angular.html" else name for name in call.proceed()]
