"""When Nova can't delete a trunk's parent, a locked server is left as stock Nova leaves it."""

import pytest

from tests.libvirt.support import failed_delete
from tests.libvirt.support.failed_delete import STEPS, WHILE_RUNNING


@pytest.fixture
def ours(passes, step):
    return passes[failed_delete].ours[step]


@pytest.fixture
def stock(passes, step):
    return passes[failed_delete].stock[step]


@pytest.mark.parametrize("step", [*WHILE_RUNNING, "hard reboot", "rebuild"])
def test_a_running_guests_port_and_trunk_are_active_and_locked(ours):
    port = ours.state["ports"]["parent"]

    assert (port["status"], port["trunk"], port["host"]) == ("ACTIVE", "ACTIVE", "compute1")
    assert ours.answering == ours.locked == {"parent"}


@pytest.mark.parametrize("step", STEPS)
def test_port_trunk_tap_and_traffic_end_as_on_stock(step, ours, stock):
    assert ours.state == stock.state
    assert ours.answering == stock.answering == ({"parent"} if STEPS[step] else set())


@pytest.mark.parametrize("step", STEPS)
def test_nothing_logs_an_error_that_stock_does_not(ours, stock):
    assert ours.errors <= stock.errors
