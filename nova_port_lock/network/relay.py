"""Tell Neutron on whose behalf one of Nova's own clients speaks."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn
from urllib import parse

from neutronclient.v2_0 import client

from nova_port_lock import api
from nova_port_lock.network import refusals


def _add_headers(neutron: client.Client, headers: dict[str, str]) -> None:
    neutron.httpclient.additional_headers = {**neutron.httpclient.additional_headers, **headers}


def as_user(neutron: client.Client, refuse: Callable[[refusals.Refused], NoReturn]) -> None:
    """Have Neutron judge a client's requests as the user's own, and pass `refuse` any refusal.

    The service token stays: without it, an application credential for Nova alone gets a 401.
    """
    _add_headers(neutron, {api.RELAYED_HEADER: "true"})
    refusals.watch(neutron, refuse)


def for_server(neutron: client.Client, server_id: str, user_id: str | None) -> None:
    """Make a client name the server that it acts for, and raise Refused for a refusal."""
    _add_headers(neutron, {api.SERVER_HEADER: server_id})
    if user_id:
        _add_headers(neutron, {api.USER_HEADER: parse.quote(user_id)})
    refusals.watch(neutron)
