"""Whatever an admin does with a locked server ends as on stock, with a guest that answers."""

import pytest

from tests.libvirt.support import life_cycle
from tests.libvirt.support.life_cycle import STEPS

pytestmark = pytest.mark.parametrize("step", STEPS)


@pytest.fixture
def ours(passes, step):
    return passes[life_cycle].ours[step]


@pytest.fixture
def stock(passes, step):
    return passes[life_cycle].stock[step]


def test_the_guest_answers_on_each_of_its_ports_whenever_it_runs(step, ours, stock):
    host, ports = STEPS[step]

    assert ours.answering == stock.answering == ports
    for name in ("compute1", "compute2"):
        assert ours.state[name]["running"] == (name == host)
        # A subport has no tap: it is a VLAN on its parent's. A stopped guest keeps its taps.
        if name == host or not ours.state[name]["defined"]:
            assert set(ours.state[name]["taps"]) == (ports - {"subport"} if name == host else set())
    for part in ports:
        assert ours.state["ports"][part]["status"] == "ACTIVE"
        assert ours.state["ovn"][part]["up"]


def test_ports_trunk_taps_and_switches_end_as_on_stock(ours, stock):
    assert ours.state == stock.state


def test_nothing_logs_an_error_that_stock_does_not(ours, stock):
    assert ours.errors <= stock.errors


def test_the_servers_ports_are_locked_until_it_is_deleted(step, ours, stock):
    attached = {part for part, port in ours.state["ports"].items() if port["attached"]}

    assert bool(attached) == (step != "delete")
    assert ours.locked - {"subport"} == attached
    assert stock.locked == set()
