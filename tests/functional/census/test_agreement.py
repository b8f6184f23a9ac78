"""The preview foretells each answer, whoever asks and whatever lets requests past the lock.

The other tests of the census ask it too, with nothing in the lock's way.
"""

import collections
import itertools
import re

import pytest

from nova_port_lock import api
from tests.functional.census import conditions, examples, neutron_routes
from tests.functional.census.estate import is_for_nova
from tests.functional.census.walk import SEED, STEPS, Walk
from tests.packets.support.calls import Call
from tests.support.preview import preview
from tests.support.user import new_id, ok


@pytest.fixture
def under(request, estate, neutron):
    with neutron.options(**request.param(estate) or {}):
        yield estate.databases.settled()


def each_condition(*in_ci):
    marked = [
        pytest.param(each, marks=pytest.mark.heavy if each in in_ci else pytest.mark.long)
        for each in conditions.ALL
    ]
    return pytest.mark.parametrize("under", marked, indirect=True)


def held_examples(estate):
    own = examples.HELD_ON_OVN if estate.cloud.site.ovn else examples.HELD_WITH_AGENTS
    calls = [*examples.HELD, *own, examples.ROUTER_DELETE]
    return [estate.fill(call) for call in calls if not is_for_nova(call)]


@pytest.mark.real_backends
def test_a_preview_of_every_example_changes_no_row_and_logs_nothing(estate, neutron):
    calls = held_examples(estate)
    calls += [estate.fill(call) for (call,) in examples.RELEASING if not is_for_nova(call)]
    before, log = estate.databases.settled(), neutron.log()
    history = ok(estate.admin.neutron.get(api.EVENT_PATH))

    for _ in range(3):
        results = preview(estate.admin, *calls)["results"]
        if not (changed := estate.databases.read().changed_tables(before)):
            break
        # Neutron's late reaction to an event of OVN's can look like a change, but won't recur.
        estate.databases.restore(before)
        before = estate.databases.settled(pause=1)

    assert {each["verdict"] for each in results} == {"refused"}
    assert changed == set()
    assert ok(estate.admin.neutron.get(api.EVENT_PATH)) == history
    assert log.lines(api.REFUSAL_LINE) == log.lines(" nova_port_lock") == []


@pytest.mark.real_backends
def test_it_knows_every_route_that_neutron_serves(estate):
    """On ids that name nothing. Neutron's 404 for those has a type of its own."""
    routes = [route for entry in neutron_routes.ENTRIES for route in entry.routes]
    # Some releases look for the router before they look for its action.
    router = f"/routers/{estate.id('spare_router')}/"
    routes = [route.replace("/routers/{id}/", router) for route in routes]
    calls = [Call(*route.replace("{id}", new_id()).split()) for route in routes]

    results = preview(estate.admin, *calls)["results"]

    lacking = [
        call for call, each in zip(calls, results) if "no such route" in (each["reason"] or "")
    ]
    answers = {call: estate.send(estate.admin, call) for call in lacking}
    served = [
        f"{call.method} {call.path}: {answer.status_code} {answer.text}"
        for call, answer in answers.items()
        # Neutron has the tags' routes of a plugin that is off, and answers them with a 500.
        if answer.status_code not in (404, 405, 500) or re.search('"type": "(?!HTTP)', answer.text)
    ]
    assert not served, "\n".join(served)
    assert len(lacking) < len(calls) / 4


@each_condition(conditions.waivers)
def test_each_held_route(estate, under):
    insiders = itertools.cycle((estate.alice, estate.carol, estate.admin))
    statuses = collections.Counter()

    for call in held_examples(estate):
        for user in (estate.bob, next(insiders), next(insiders)):
            response = estate.ask_and_send(user, call)
            statuses["passed" if response.ok else response.status_code] += 1
            estate.databases.restore(under)

    assert statuses["passed"] and statuses[404], statuses


@pytest.mark.ovn
@each_condition(conditions.quarantine)
def test_a_random_walk(estate, under, request):
    walk = Walk(estate, f"{SEED}/{request.node.name}")

    walk.wander(under, STEPS // 2)

    assert walk.outcomes["passed"], walk.outcomes
