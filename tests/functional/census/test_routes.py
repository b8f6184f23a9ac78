"""The census has every writing route of the installed Neutron and Nova, once."""

import collections
import importlib.metadata
import re

import pytest

from sandbox import CHECKOUT, environment, routes
from tests.functional.census import manual, neutron_routes, nova_routes

pytestmark = pytest.mark.any_profile


def classed(entries):
    return [route for entry in entries for route in entry.routes]


def on_the_newest_release():
    pins = (environment.PINS / f"{environment.RELEASES[-1]}.txt").read_text().split()
    return f"neutron=={importlib.metadata.version('neutron')}" in pins


def compare(served, entries, retired=()):
    known = set(classed(entries))
    assert sorted(served - known) == [], "Read these routes' source, and class each in the census"
    if on_the_newest_release():
        assert sorted(known - served) == sorted(retired), "The census has routes that aren't served"


def test_every_writing_route_of_neutron_with_all_its_plugins_is_classed():
    served = routes.of_neutron(on_ovn=False) | routes.of_neutron(on_ovn=True)

    # One each of pecan's, an older controller's, a member action and a sub-resource.
    assert served > {
        "DELETE /ports/{id}",
        "PUT /routers/{id}",
        "PUT /routers/{id}/add_extraroutes",
        "DELETE /routers/{id}/conntrack_helpers/{id}",
    }
    compare(served, neutron_routes.ENTRIES)


def test_every_writing_route_and_server_action_of_nova_is_classed():
    served = routes.of_nova()
    for alias, path in nova_routes.ALIASES.items():
        served = {route.replace(alias, path) for route in served}

    assert served > {"DELETE /os-floating-ips/{id}", "POST /servers/{id}/action addFixedIp"}
    compare(served, nova_routes.ENTRIES, nova_routes.RETIRED.routes)


@pytest.mark.parametrize("service", [neutron_routes, nova_routes], ids=["neutron", "nova"])
def test_no_route_is_classed_twice_or_without_a_reason(service):
    counts = collections.Counter(classed(service.ENTRIES))

    assert [route for route, count in counts.items() if count > 1] == []
    assert [entry for entry in service.ENTRIES if not (entry.why and entry.routes)] == []


def test_the_manuals_tables_are_those_of_the_census():
    page = (CHECKOUT / "docs" / "reference" / "open.md").read_text()

    assert [table.strip() for table in re.findall(r"(?m)(?:^\|.*\n)+", page)] == manual.tables()
