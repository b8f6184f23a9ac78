"""Tell our Neutron half's refusals from any other 409. Internal."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from neutronclient.common import exceptions
from neutronclient.v2_0 import client

from nova_port_lock import api


class Refused(exceptions.Conflict):
    """A Conflict that has kept its type and its data, which neutronclient would drop."""

    def __init__(self, kind: str, text: str, data: Mapping[str, Any]) -> None:
        super().__init__(text)
        self.kind = kind
        # Empty from a Neutron half of release 1.1 or older.
        self.data = data

    def is_for_another(self, server_id: str) -> bool:
        """Whether some other server holds the port. One that the caller may not see is null."""
        held = bool(self.data) and self.kind != api.ADDRESS_LOCKED
        return held and self.data.get("server") != server_id


def _refusal_in(response: Any) -> Refused | None:
    try:
        error = response.json()["NeutronError"]
        kind, text, data = error["type"], error["message"], error.get(api.REFUSAL_DATA)
    except (ValueError, LookupError, TypeError):
        # Not from Neutron, but from something in front of it.
        return None
    return Refused(kind, text, data or {}) if kind in api.REFUSALS else None


def _raise(refusal: Refused) -> NoReturn:
    raise refusal


def watch(neutron: client.Client, refuse: Callable[[Refused], NoReturn] = _raise) -> None:
    """Make a client raise Refused for each refusal, or call `refuse` with it."""
    send = neutron.httpclient.do_request

    def send_and_check(*args: Any, **kwargs: Any) -> Any:
        response, body = send(*args, **kwargs)
        if response.status_code == 409 and (refusal := _refusal_in(response)):
            refuse(refusal)
        return response, body

    neutron.httpclient.do_request = send_and_check
