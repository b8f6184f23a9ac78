"""What a test needs to know about one request, and the steps that several of them share."""

from __future__ import annotations

import dataclasses

import pytest

from tests.packets.support.calls import Call, action, find, update
from tests.packets.support.layout import PARTS


@dataclasses.dataclass(frozen=True)
class Case:
    title: str
    call: Call
    # The probes that stop once it has gone through, as measured, with spaces between them.
    stops: str = ""
    # The least that the default policy asks for: "owner" or "admin".
    by: str = "owner"
    # Calls that come before it and stop nothing. Each may be a pair, with its own undo, or a
    # function of the project that gives a context.
    first: tuple = ()
    # The steps that put things right, unless the opposite call does.
    undo: tuple | None = None
    # The resource whose lock-exempt tag lets it through.
    tag: str | None = None
    brief: bool = False
    # Probes that stop too in some runs only.
    may_stop: str = ""

    @property
    def stopped(self):
        return set(self.stops.split())


def each(cases, brief=True):
    """Run a test once for each case. Unless `brief`, none of them is in CI's selection."""
    params = [
        pytest.param(case, id=case.title, marks=pytest.mark.brief if brief and case.brief else ())
        for case in cases
    ]
    return pytest.mark.parametrize("case", params)


def again(*names):
    """The steps that make those parts of the layout anew, for the same project."""

    def make(project):
        for name in names:
            project.as_owner(PARTS[name])

    return (make,)


GATEWAY = "{inner[external_gateway_info][external_fixed_ips][0][ip_address]}"
RESTORE_GATEWAY = (
    update(
        "/routers/{inner}",
        external_gateway_info={
            "network_id": "{public}",
            "enable_snat": True,
            "external_fixed_ips": [{"ip_address": GATEWAY}],
        },
    ),
)


def own_port(device, owner):
    """Names as {own} the port that Neutron keeps for that router or network."""
    field = "network_id" if owner in ("distributed", "dhcp") else "device_id"
    return find("own", f"/ports?{field}={device}&device_owner=network:{owner}")


def remove_interface(router, **which):
    return action(f"/routers/{router}/remove_router_interface", **which)
