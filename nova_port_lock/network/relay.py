"""Tell Neutron on whose behalf one of Nova's own clients speaks."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn

from keystoneauth1 import token_endpoint
from neutronclient.v2_0 import client

from nova_port_lock import api
from nova_port_lock.network import refusals


def as_user(neutron: client.Client, token: str, refuse: Callable[[str, str], NoReturn]) -> None:
    """Make a client send that token alone. `refuse` gets a refusal's type and message."""
    # Not the request's own auth plugin: keystonemiddleware has it add a service token too.
    neutron.httpclient.auth = token_endpoint.Token(neutron.httpclient.get_endpoint(), token)
    refusals.watch(neutron, lambda refusal: refuse(refusal.kind, refusal.message))


def for_server(neutron: client.Client, server_id: str, user_id: str | None) -> None:
    """Make a client name the server that it acts for, and raise Refused for a refusal."""
    headers = {api.SERVER_HEADER: server_id}
    if user_id:
        headers[api.USER_HEADER] = user_id
    neutron.httpclient.additional_headers = {**neutron.httpclient.additional_headers, **headers}
    refusals.watch(neutron)
