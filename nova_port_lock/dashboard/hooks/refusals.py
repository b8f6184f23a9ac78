"""Show each refusal, on whichever page it happens.

Horizon's forms and actions variously drop a 409's text, replace it with a guess, or take it for
"unauthorized". So we catch it below all of them, in Horizon's clients of Neutron.
"""

from __future__ import annotations

import functools
import logging
import weakref
from typing import Any, NoReturn

import requests
from django.utils.safestring import SafeData
from horizon import exceptions, messages

from nova_port_lock import sdk
from nova_port_lock.dashboard import advice, dependents
from nova_port_lock.patching import Call

LOG = logging.getLogger(__name__)

# In request.horizon, while a table's action runs: the refusals that it has met.
_BATCH = "port_lock_refusals"


class Refused(exceptions.HandledException, exceptions.Conflict):
    """A refusal that the user is told of. Horizon takes its usual way back, and adds no guess."""

    def __init__(self, text: str) -> None:
        super().__init__([exceptions.Conflict, exceptions.Conflict(text), None])
        self.args = (text,)


def _show(request: Any, refusals: list[sdk.Refusal]) -> None:
    messages.error(request, advice.message(request, refusals), extra_tags="port-lock")


def refuse(request: Any, refusal: sdk.Refusal) -> NoReturn:
    if _BATCH in request.horizon:
        request.horizon[_BATCH].append(refusal)
    else:
        _show(request, [refusal])
    raise Refused(refusal.message)


def show_together(call: Call) -> Any:
    """One message for a table's action, however many of its rows are refused."""
    request = call["self"].request
    request.horizon[_BATCH] = []
    try:
        return call.proceed()
    finally:
        if refusals := request.horizon.pop(_BATCH):
            _show(request, refusals)


def _on_response(request_ref: weakref.ref[Any], response: Any, **kwargs: Any) -> None:
    request = request_ref()
    if response.status_code == 409 and request is not None:
        ours = sdk.refusal_of(requests.HTTPError(response=response))
        if refusal := ours or dependents.refusal_of(request, response):
            refuse(request, refusal)


def watch_client(call: Call) -> Any:
    client = call.proceed()
    # Horizon makes one client for each request, and keeps it for as long as the request lives.
    hooks = client.session.session.hooks["response"]
    if not any(getattr(hook, "func", None) is _on_response for hook in hooks):
        hooks.append(functools.partial(_on_response, weakref.ref(call["request"])))
    return client


def watch_old_client(call: Call) -> Any:
    """For neutronclient, which has no session to hook, and drops a refusal's data."""
    client = call.proceed()
    http, request_ref = client.httpclient, weakref.ref(call["request"])

    def do_request(*args: Any, **kwargs: Any) -> Any:
        response, body = type(http).do_request(http, *args, **kwargs)
        _on_response(request_ref, response)
        return response, body

    http.do_request = do_request
    return client


def keep_links(call: Call) -> Any:
    """Horizon's pages split an error at "Details", which would turn our HTML into text."""
    text = call["value"]
    ours = isinstance(text, SafeData) and text.startswith(advice.OPENING)
    return [text] if ours else call.proceed()


def show_on_angular_pages(call: Call) -> Any:
    """Panels such as Trunks call Horizon's REST API, and ignore the messages in its answers."""
    return ["port_lock/angular.html" if name == "angular.html" else name for name in call.proceed()]


def show_on_topology_page(call: Call) -> Any:
    """It acts through a frame, and shows the HTML of that frame's messages as text."""
    stock = "project/network_topology/index.html"
    return ["port_lock/topology.tpl" if name == stock else name for name in call.proceed()]
