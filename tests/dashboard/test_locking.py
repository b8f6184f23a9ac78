"""Lock an instance with a reason and unlock it, also when Nova and Neutron have drifted apart."""

import pytest

from tests.dashboard import pages
from tests.dashboard.estate import REASON
from tests.dashboard.pages import both_dashboards
from tests.support.user import ok


@both_dashboards(project=pytest.mark.each_release, admin=pytest.mark.each_release)
def test_an_instance_is_locked_with_a_reason_and_unlocked_in_its_row(as_, alice, name, dashboard):
    server = alice.boot()
    visitor = as_(name).open(f"/{dashboard}/instances/")

    dialog = visitor.choose(server.id, "Lock Instance")
    assert ("only an admin will be able to unlock it" in dialog.inner_text()) == (name == "admin")
    dialog.locator("#id_reason").fill("année fiscale")
    visitor.submit()

    lock = alice.port_lock(server.id)
    assert lock["reason"] == "année fiscale"
    assert lock["locked_by"] == ("admin" if name == "admin" else "owner")
    assert [each for each in visitor.actions(server.id) if "ock Inst" in each] == [
        "Unlock Instance"
    ]
    visitor.choose(server.id, "Unlock Instance")
    visitor.submit()
    assert not alice.show(server)["locked"] and alice.port_lock(server.id) is None


@both_dashboards()
def test_an_unlock_that_neutron_did_not_confirm_can_be_repeated(
    as_, payroll, alice, neutron, name, dashboard
):
    tab = pages.lock_tab(payroll.server, dashboard)
    visitor = as_(name).open(tab)
    visitor.follow("Unlock Instance")
    with neutron.fault("DELETE .*/port-locks", "error"):
        assert visitor.submit_in_vain().startswith("Neutron didn't confirm it")

    assert "its ports are still locked" in visitor.open(tab).text("#port_lock")
    visitor.follow("Unlock Again")
    visitor.submit()

    assert "This instance is not locked" in visitor.text("#port_lock")
    assert alice.port_lock(payroll.server.id) is None


@both_dashboards()
def test_after_a_break_glass_it_is_locked_again_with_its_reason(
    as_, payroll, alice, admin, name, dashboard
):
    ok(admin.neutron.delete(f"/port-locks/{payroll.server.id}"))
    visitor = as_(name).open(pages.lock_tab(payroll.server, dashboard))
    assert "is locked, but its ports are not" in visitor.text("#port_lock")

    visitor.follow("Lock Again")
    visitor.submit()

    assert alice.port_lock(payroll.server.id)["reason"] == REASON
    assert visitor.cells(payroll.port)[1] == "Held"
