"""The Trunks panel, which is an Angular page, and whose Edit Trunk makes several requests."""

import pytest

from tests.support.user import ok
from tests.support.waiting import eventually
from tests.support.waivers import waive

pytestmark = pytest.mark.each_release


class Trunk:
    """A locked server's trunk with one subport, as alice sees it."""

    def __init__(self, user, visitor):
        self._user, self.visitor = user, visitor
        self.server, self.subport = user.boot(name="node"), user.new_port(network_id=user.network())
        subports = [{"port_id": self.subport, "segmentation_type": "vlan", "segmentation_id": 9}]
        self.id = user.create("trunk", name="vlans", port_id=self.server.port, sub_ports=subports)[
            "id"
        ]
        user.lock(self.server, "<b>carries</b> pods")

    def state(self):
        found = ok(self._user.neutron.get(f"/trunks/{self.id}"))["trunk"]
        return found["name"], found["admin_state_up"], [s["port_id"] for s in found["sub_ports"]]

    def row(self):
        page = self.visitor.open("/project/trunks/").page
        return page.locator("tr", has=page.locator(f'a[href$="{self.id}"]'))

    def edit(self, state=None, remove_subport=False):
        """Also renames it."""
        self.row().get_by_text("Edit Trunk").click()
        dialog = self.visitor.dialog()
        dialog.locator("input[name=name]").fill("renamed")
        if state:
            dialog.locator("label.btn", has_text=state).click()
        step = dialog.locator(".nav-item", has_text="Subports")
        remove = dialog.locator(".transfer-allocated:visible .fa-arrow-down")
        # Horizon's wizard may miss a click while it opens.
        eventually(lambda: step.click() or remove.is_visible())
        if remove_subport:
            remove.click()
        with self.visitor.page.expect_response(lambda answer: answer.request.method == "PATCH"):
            dialog.locator(".modal-footer .finish").click()
        dialog.wait_for(state="detached")


@pytest.fixture
def trunk(alice, as_):
    return Trunk(alice, as_("alice"))


def test_a_refused_delete_gets_one_message_whose_links_work(trunk, alice):
    visitor, row = trunk.visitor, trunk.row()
    row.locator(".split-caret").click()
    row.get_by_text("Delete Trunk").click()

    visitor.dialog().get_by_role("button", name="Delete Trunk").click()

    visitor.page.locator(".modal").wait_for(state="detached")
    (error,) = visitor.errors()
    assert error.startswith(
        "Unable to delete trunk vlans. That would affect a port of locked instance node "
        "(reason: <b>carries</b> pods)."
    )
    visitor.waive()
    ok(alice.neutron.delete(f"/trunks/{trunk.id}"))


def test_a_locked_ports_trunk_is_renamed_and_keeps_its_subports(trunk):
    trunk.edit()

    assert trunk.state() == ("renamed", True, [trunk.subport])


@pytest.mark.parametrize(("state", "is_up"), [("Disabled", False), ("Enabled", True)])
def test_the_state_and_the_subports_change_together_or_not_at_all(trunk, alice, state, is_up):
    if is_up:
        alice.unlock(trunk.server)
        ok(alice.neutron.put(f"/trunks/{trunk.id}", json={"trunk": {"admin_state_up": False}}))
        alice.lock(trunk.server)
    else:
        waive(alice, "port", trunk.server.port, allow=["admin_state_up"])

    trunk.edit(state, remove_subport=True)

    (error,) = trunk.visitor.errors()
    assert error.startswith("Unable to change the subports of trunk vlans.")
    assert trunk.state() == ("vlans", not is_up, [trunk.subport])

    trunk.visitor.waive()
    trunk.edit(state, remove_subport=True)
    assert trunk.state() == ("renamed", is_up, [])


def test_a_disabled_trunks_subports_get_no_way_out(trunk, alice):
    alice.unlock(trunk.server)
    ok(alice.neutron.put(f"/trunks/{trunk.id}", json={"trunk": {"admin_state_up": False}}))
    alice.lock(trunk.server)

    trunk.edit(remove_subport=True)

    (error,) = trunk.visitor.errors()
    assert error.endswith("Neutron rewires or deletes a trunk only while it is enabled.")
    assert trunk.state() == ("vlans", False, [trunk.subport])
