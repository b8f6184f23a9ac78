"""Tell Neutron on whose behalf one of Nova's own clients speaks, and notice our refusals."""

from __future__ import annotations

from collections.abc import Callable
from urllib import parse

import requests
from neutronclient.v2_0 import client

from nova_port_lock import api
from nova_port_lock.network.errors import PortLockConflict

# Makes the error that a client raises for a refusal.
Translator = Callable[[PortLockConflict], Exception]


def _refusal_in(response: requests.Response) -> PortLockConflict | None:
    try:
        error = response.json()["NeutronError"]
        kind, text, data = error["type"], error["message"], error.get(api.REFUSAL_DATA, {})
    except (ValueError, LookupError, TypeError):
        # Not from Neutron, but from something in front of it.
        return None
    return PortLockConflict(kind, text, data) if kind in api.REFUSALS else None


def raise_refusals(neutron: client.Client, translate: Translator = lambda error: error) -> None:
    """Make a client tell our Neutron half's refusals from any other 409."""
    send = neutron.httpclient.do_request

    def send_and_check(*args: object, **kwargs: object) -> tuple[requests.Response, str]:
        response, body = send(*args, **kwargs)
        if response.status_code == 409 and (refusal := _refusal_in(response)):
            raise translate(refusal)
        return response, body

    neutron.httpclient.do_request = send_and_check


def _add_header(neutron: client.Client, name: str, value: str) -> None:
    neutron.httpclient.additional_headers = {**neutron.httpclient.additional_headers, name: value}


def as_user(neutron: client.Client, translate: Translator) -> None:
    """Have Neutron judge a client's requests as the user's own.

    The service token stays: without it, an application credential for Nova alone gets a 401.
    """
    _add_header(neutron, api.RELAYED_HEADER, "true")
    raise_refusals(neutron, translate)


def for_server(neutron: client.Client, server_id: str, user_id: str | None) -> None:
    """Make a client name the server that it acts for, and the user who asked."""
    _add_header(neutron, api.SERVER_HEADER, server_id)
    if user_id:
        _add_header(neutron, api.USER_HEADER, parse.quote(user_id))
    raise_refusals(neutron)
