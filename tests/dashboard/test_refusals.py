"""Each refusal shows its reason and its way out, in the visible message."""

import pytest

from tests.dashboard.estate import REASON
from tests.dashboard.test_ports import ports_tab
from tests.functional.support.user import ok

LOCKED = f"locked instance payroll (reason: {REASON})"
UNLOCK = "Unlock instance payroll first"


def refusal(visitor):
    """The one message that explains. It speaks of instances, not servers."""
    visitor.submit()
    (text,) = [text for text in visitor.errors() if "instance payroll" in text]
    assert "server" not in text, text
    return text


def assert_port_refusal(visitor):
    text = refusal(visitor)
    assert f"payroll-eth0 belongs to {LOCKED}" in text and UNLOCK in text, text
    return text


def assert_path_refusal(visitor, exemptable):
    text = refusal(visitor)
    assert f"on the path of {LOCKED}" in text and UNLOCK in text, text
    assert f"Or exempt {exemptable} on the instance's Port Lock tab." in text


@pytest.mark.brief
def test_deleting_a_port(as_, payroll):
    alice = as_("alice").open(ports_tab(payroll.network))
    alice.choose(payroll.port, "Delete Port")

    assert f"{UNLOCK}, and then use its Detach Interface action." in assert_port_refusal(alice)
    assert len(alice.errors()) == 1
    assert alice.row(payroll.port).count() == 1


def test_disabling_a_port(as_, payroll):
    alice = as_("alice").open(ports_tab(payroll.network))
    alice.choose(payroll.port, "Edit Port").locator("label", has_text="Enable Admin State").click()

    assert "admin_state_up" in assert_port_refusal(alice)


def test_renaming_a_locked_port_works_though_the_form_sends_every_field(as_, payroll, alice):
    visitor = as_("alice").open(ports_tab(payroll.network))
    visitor.choose(payroll.port, "Edit Port").locator("#id_name").fill("renamed")
    visitor.submit()

    name = alice.port(payroll.port)["name"]
    ok(alice.update_port(payroll.port, name="payroll-eth0"))
    assert name == "renamed"


def test_adding_an_address_pair(as_, payroll):
    admin = as_("admin").open(
        f"/admin/networks/ports/{payroll.port}/detail?tab=port_details__allowed_address_pairs"
    )
    admin.page.get_by_role("link", name="Add Allowed Address Pair").click()
    admin.dialog().locator("#id_ip").fill("192.0.2.7")

    assert_port_refusal(admin)


def test_deleting_a_trunk_on_its_angular_page(as_, alice):
    server = alice.boot(name="trunked-node")
    alice.create("trunk", name="uplink", port_id=server.port)
    alice.lock(server, "<b>carries</b> pods")
    visitor = as_("alice").open("/project/trunks/")
    row = visitor.page.locator("tr", has=visitor.page.get_by_role("link", name="uplink"))
    row.locator(".split-caret").click()
    row.get_by_text("Delete Trunk").click()

    visitor.dialog().get_by_role("button", name="Delete Trunk").click()

    assert "locked instance trunked-node (reason: <b>carries</b> pods)" in visitor.errors()[0]


def test_taking_an_instances_security_group(as_, payroll):
    alice = as_("alice").open(
        f"/project/instances/{payroll.server.id}/?tab=instance_details__interfaces"
    )
    dialog = alice.choose(payroll.port, "Edit Security Groups")
    dialog.locator(".update_security_groups_members a[href='#add_remove']").click()

    assert_port_refusal(alice)


@pytest.mark.parametrize(
    ("name", "dashboard", "action"),
    [
        pytest.param("alice", "project", "Disassociate", marks=pytest.mark.brief),
        ("alice", "project", "Release Floating IP"),
        ("admin", "admin", "Disassociate"),
        ("admin", "admin", "Release Floating IP"),
    ],
)
def test_taking_a_floating_ip_away(as_, payroll, name, dashboard, action):
    visitor = as_(name).open(f"/{dashboard}/floating_ips/")
    visitor.choose(payroll.floating_ip, action)

    assert f"Or exempt floating IP {payroll.address} on" in assert_port_refusal(visitor)
    assert visitor.page.url.endswith(f"/{dashboard}/floating_ips/")


def test_deleting_a_port_that_is_in_use(as_, payroll, alice):
    alice.unlock(payroll.server)
    visitor = as_("alice").open(ports_tab(payroll.network))
    visitor.choose(payroll.port, "Delete Port")

    assert refusal(visitor).startswith(
        "Port payroll-eth0 is in use by instance payroll. Use the instance's Detach Interface"
    )


def test_the_owner_is_sent_to_the_admin_who_locked_it(as_, payroll, alice, admin):
    alice.unlock(payroll.server)
    admin.lock(payroll.server, "under review… do not touch")
    visitor = as_("alice").open(ports_tab(payroll.network))
    visitor.choose(payroll.port, "Delete Port")

    text = refusal(visitor)

    assert "(reason: under review... do not touch)" in text
    assert "ask an admin to unlock it" in text and UNLOCK not in text


@pytest.mark.brief
def test_deleting_a_security_group_rule(as_, payroll):
    alice = as_("alice").open(f"/project/security_groups/{payroll.group}/")
    alice.choose(payroll.rule, "Delete Rule")

    assert_path_refusal(alice, "security group ssh")


def test_deleting_a_security_group_that_a_held_rule_names(as_, payroll):
    alice = as_("alice").open("/project/security_groups/")
    alice.choose(payroll.bastions, "Delete Security Group")

    assert_path_refusal(alice, "security group ssh")


@pytest.mark.parametrize("action", ["Clear Gateway", "Delete Router"])
def test_taking_a_router_apart(as_, payroll, action):
    alice = as_("alice").open("/project/routers/")
    alice.choose(payroll.router, action)

    assert_path_refusal(alice, "router edge")


def test_deleting_an_interface_in_the_network_topology(as_, payroll):
    alice = as_("alice").open("/project/network_topology/?tab=topology_tabs__topology")
    # No real hover: in a project with many networks, Horizon draws one over the router.
    router = alice.page.locator(f"#flatTopologyCanvasContainer #id_{payroll.router}")
    router.dispatch_event("mouseenter")
    alice.page.get_by_role("button", name="Delete Interface").click()

    alice.dialog().locator(".modal-footer .btn-danger").click()

    assert f"Router edge is on the path of {LOCKED}" in alice.errors()[0]


def test_deleting_a_routers_interface(as_, payroll):
    alice = as_("alice").open(f"/project/routers/{payroll.router}/?tab=router_details__interfaces")
    alice.choose(payroll.interface, "Delete Interface")

    assert_path_refusal(alice, "router edge")


@pytest.mark.parametrize(("name", "dashboard"), [("alice", "project"), ("admin", "admin")])
@pytest.mark.parametrize(("kind", "label"), [("router", "edge"), ("network", "backoffice")])
def test_disabling_a_router_or_a_network(as_, payroll, name, dashboard, kind, label):
    visitor = as_(name).open(f"/{dashboard}/{kind}s/")
    dialog = visitor.choose(getattr(payroll, kind), f"Edit {kind.title()}")
    dialog.locator("label", has_text="Enable Admin State").click()

    assert_path_refusal(visitor, f"{kind} {label}")


def test_turning_off_a_subnets_dhcp(as_, payroll):
    alice = as_("alice").open(
        f"/project/networks/{payroll.network}/detail?tab=network_tabs__subnets_tab"
    )
    dialog = alice.choose(payroll.subnet, "Edit Subnet")
    dialog.get_by_text("Next").click()
    dialog.locator("label", has_text="Enable DHCP").click()

    assert_path_refusal(alice, "subnet ledger")


def test_another_conflict_is_left_to_horizon(as_, payroll):
    alice = as_("alice").open("/project/security_groups/")
    alice.choose(payroll.group, "Delete Security Group")
    alice.submit()

    assert alice.errors() == ["Unable to delete security group: ssh"]
