"""Pass a user's request on to Neutron as the user's own, so that Neutron judges it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from keystoneauth1 import token_endpoint
from neutronclient.v2_0 import client

from nova_port_lock import api


def as_user(neutron: client.Client, token: str, refuse: Callable[[str, str], NoReturn]) -> None:
    """Make a client send that token alone. `refuse` gets a refusal's type and message."""
    # Not the request's own auth plugin: keystonemiddleware has it add a service token too.
    neutron.httpclient.auth = token_endpoint.Token(neutron.httpclient.get_endpoint(), token)
    send = neutron.httpclient.do_request

    # neutronclient would raise a Conflict that has lost its type.
    def send_and_check(*args: Any, **kwargs: Any) -> Any:
        response, body = send(*args, **kwargs)
        if response.status_code == 409:
            error = response.json()["NeutronError"]
            if error["type"] in api.REFUSALS:
                refuse(error["type"], error["message"])
        return response, body

    neutron.httpclient.do_request = send_and_check
