"""Fail each of Nova's requests to Neutron in turn. The end is no worse than with a stock Nova.

Every write, and every request that we add, gets every fault. With --every-fault, which takes
hours, so does every read, and each case is run on both a locked and an unlocked server.
"""

import dataclasses
import itertools
from concurrent import futures

import pytest

from tests.faults import operations
from tests.faults.lab import FAULTS, Outcome

# For CI: the operations that we add requests to, or whose requests can be refused.
BRIEF = {("delete", True), ("delete-with-own-port", False), ("detach", True)}


@dataclasses.dataclass
class Reference:
    """How an operation goes with a stock Nova, to which a lock makes no difference here."""

    requests: list
    usual: Outcome
    under: dict


class Cases:
    """Chooses the (request, fault) pairs among stock Nova's requests."""

    def __init__(self, every_fault):
        self._every_fault = every_fault
        self._turns = itertools.cycle(FAULTS)
        self._reads = set()

    def of(self, requests):
        for previous, request in zip([None, *requests], requests):
            place = previous and previous.shape, request.shape
            if self._every_fault or not request.shape.startswith("GET"):
                yield from ((request, fault) for fault in FAULTS)
            # Most requests are reads, in the same few runs that refresh Nova's cache.
            elif place not in self._reads:
                self._reads.add(place)
                yield request, next(self._turns)


@pytest.fixture(scope="session")
def every_fault(request):
    return request.config.getoption("--every-fault")


@pytest.fixture(scope="session")
def stock(request, lab, nova_config, every_fault):
    """Runs every selected operation on the stock Nova, and then gives Nova the hooks."""
    choose, found = Cases(every_fault), {}

    def run(operation):
        requests, usual = lab.record(operation, locked=False)
        cases = list(choose.of(requests))
        return Reference(requests, usual, lab.fail_each(operation, False, cases))

    selected = (item for item in request.session.items if "stock" in item.fixturenames)
    for operation in dict.fromkeys(item.callspec.params["operation"] for item in selected):
        # As a future, an error fails only that operation's tests.
        with futures.ThreadPoolExecutor(1) as pool:
            found[operation] = pool.submit(run, operation)
    lab.cloud.configure(nova=nova_config)
    return found


def each_operation():
    for operation, locked in itertools.product(operations.ALL, (False, True)):
        marks = [pytest.mark.full] if operation.full else []
        marks += [pytest.mark.brief] if (operation.name, locked) in BRIEF else []
        name = f"{operation.name}-{'locked' if locked else 'unlocked'}"
        yield pytest.param(operation, locked, marks=marks, id=name)


@pytest.mark.parametrize(("operation", "locked"), each_operation())
def test_one_failed_request_ends_no_worse_than_stock(operation, locked, lab, stock, every_fault):
    reference = stock[operation].result()
    requests, usual = lab.record(operation, locked)
    added = [each for each in requests if each not in reference.requests]

    assert usual == reference.usual
    assert [each for each in requests if each not in added] == reference.requests != []
    if not locked:
        after_destroy = ["GET /v2.0/port-locks?id=ID"] if usual.state.status == "gone" else []
        assert [each.shape for each in added] == after_destroy

    cases = list(reference.under)
    if not added and not every_fault:
        # The locked server and the unlocked one share them.
        cases = cases[locked::2]
    cases += itertools.product(added, FAULTS)
    worse = []
    for (request, fault), outcome in lab.fail_each(operation, locked, cases).items():
        if "/port-locks" in request.shape:
            # A dead server's lock covers nothing, and the next sync removes it.
            outcome = dataclasses.replace(outcome, drift=False)
        # Stock Nova doesn't make an added request, so that one's failure may change nothing.
        allowed = reference.under.get((request, fault), usual)
        if outcome not in (allowed, usual):
            worse.append(f"{fault} for {request}:\n  ours:  {outcome}\n  stock: {allowed}")
    assert not worse, "\n".join(worse)
