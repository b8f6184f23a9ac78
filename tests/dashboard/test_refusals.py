"""Each refusal says what was refused, why, and the ways out, in Horizon's words."""

import pytest

from tests.dashboard import pages
from tests.dashboard.estate import REASON, Estate, ssh_rule
from tests.dashboard.pages import both_dashboards
from tests.support.user import ok

LOCKED = f"locked instance payroll (reason: {REASON})"
UNLOCK = "Unlock instance payroll first."
WAYS_OUT = f"{UNLOCK} Or allow just this change with a waiver."
BELONGS = f"It belongs to {LOCKED}. {WAYS_OUT}"
ON_PATH = f"It is on the path of {LOCKED}. {WAYS_OUT}"


@pytest.fixture
def inland(alice, admin):
    """Like `spare`, with no floating IP for Neutron to keep the router's ports for."""
    estate = Estate(alice)
    ok(alice.neutron.delete(f"/floatingips/{estate.floating_ip}"))
    alice.lock(estate.server, REASON)
    yield estate
    admin.unlock(estate.server)


@pytest.mark.brief
def test_deleting_a_port(as_, payroll):
    alice = as_("alice").open(pages.ports_tab(payroll.network))
    alice.choose(payroll.port, "Delete Port")

    assert alice.refusal().startswith(
        f"Unable to delete port {payroll.port_name}. It belongs to {LOCKED}. "
        f"{UNLOCK} Then use its Detach Interface action."
    )
    assert alice.row(payroll.port).count() == 1


def test_disabling_a_port(as_, payroll):
    alice = as_("alice").open(pages.ports_tab(payroll.network))
    alice.choose(payroll.port, "Edit Port").locator("label", has_text="Enable Admin State").click()

    assert (
        alice.refusal()
        == f"Unable to change the admin state of port {payroll.port_name}. {BELONGS}"
    )


def test_adding_an_address_pair(as_, payroll):
    admin = as_("admin").open(
        f"/admin/networks/ports/{payroll.port}/detail?tab=port_details__allowed_address_pairs"
    )
    admin.follow("Add Allowed Address Pair").locator("#id_ip").fill("192.0.2.7")

    assert admin.refusal().endswith(f"allowed address pairs of port {payroll.port_name}. {BELONGS}")


def test_taking_a_ports_security_group(as_, payroll):
    alice = as_("alice").open(pages.instance(payroll.server, tab="interfaces"))
    dialog = alice.choose(payroll.port, "Edit Security Groups")
    dialog.locator(".update_security_groups_members a[href='#add_remove']").click()

    assert alice.refusal().endswith(f"security groups of port {payroll.port_name}. {BELONGS}")


@both_dashboards()
@pytest.mark.parametrize(
    ("action", "verb"),
    [("Disassociate", "change the association of"), ("Release Floating IP", "delete")],
)
def test_taking_a_floating_ip_away(as_, payroll, name, dashboard, action, verb):
    visitor = as_(name).open(f"/{dashboard}/floating_ips/")
    visitor.choose(payroll.floating_ip, action)

    assert visitor.refusal() == (
        f"Unable to {verb} floating IP {payroll.address}. "
        f"That would affect a port of {LOCKED}. {WAYS_OUT}"
    )
    assert visitor.page.url.endswith(f"/{dashboard}/floating_ips/")


def test_the_owner_is_sent_to_the_admin_who_locked_it(as_, payroll, alice, admin):
    alice.unlock(payroll.server)
    admin.lock(payroll.server, "under review… do not touch")
    visitor = as_("alice").open(pages.ports_tab(payroll.network))
    visitor.choose(payroll.port, "Delete Port")

    assert visitor.refusal().endswith(
        "(reason: under review… do not touch). An admin locked it, so ask an admin to unlock it."
    )


def test_a_networks_owner_learns_nothing_of_a_guests_lock(as_, alice, bob):
    network = bob.network(name="guests")
    sharing = {"object_type": "network", "action": "access_as_shared", "object_id": network}
    body = {"rbac_policy": {**sharing, "target_tenant": alice.project}}
    ok(bob.neutron.post("/rbac-policies", json=body))
    server = alice.boot([{"uuid": network}], name="secret")
    alice.lock(server, "secret")
    visitor = as_("bob").open("/project/networks/")
    visitor.choose(network, "Delete Network")

    assert visitor.refusal().startswith("Unable to delete network guests. Unable to complete")
    assert "secret" not in visitor.text("#main_content")
    visitor.open(pages.port(server.port))
    assert visitor.text("#lock_summary") == "Locked with another project's instance"


def test_a_batch_gets_one_message_and_one_waiver(as_, payroll, alice):
    rules = [ssh_rule(alice, payroll.group, port) for port in (80, 443)]
    visitor = as_("alice").open(f"/project/security_groups/{payroll.group}/")

    def delete_both():
        for rule in rules:
            visitor.row(rule).locator(".multi_select_column label").click()
        visitor.page.locator(".table_actions").get_by_text("Delete Rules").click()

    delete_both()
    text = visitor.refusal()

    assert "rule TCP 80 from 0.0.0.0/0" in text and "rule TCP 443 from 0.0.0.0/0" in text
    assert text.endswith(f"They are on the path of {LOCKED}. {WAYS_OUT}")
    visitor.waive()
    delete_both()
    visitor.submit()
    assert [visitor.row(rule).count() for rule in (*rules, payroll.rule)] == [0, 0, 1]


def test_a_batch_with_many_holders_is_cut_short(as_, alice):
    network = alice.network()
    for _ in range(4):
        alice.lock(alice.boot([{"uuid": network}]))
    visitor = as_("alice").open(pages.ports_tab(network))
    for port in alice.ports(network_id=network, locked=True):
        visitor.row(port["id"]).locator(".multi_select_column label").click()
    visitor.page.locator(".table_actions").get_by_text("Delete Ports").click()

    text = visitor.refusal()

    assert text.count("Unable to delete port") == 3 and text.endswith("1 more change was refused.")


@pytest.mark.each_release
def test_clearing_a_gateway(as_, inland):
    alice = as_("alice").open("/project/routers/")
    alice.choose(inland.router, "Clear Gateway")

    assert alice.refusal() == f"Unable to change the gateway of router edge. {ON_PATH}"


@pytest.mark.each_release
def test_the_topology_page_shows_a_refusal_once_and_as_it_is(as_, inland, alice):
    alice.unlock(inland.server)
    alice.lock(inland.server, "R&D… <b>now</b>")
    visitor = as_("alice").open("/project/network_topology/?tab=topology_tabs__topology")
    # No real hover: in a project with many networks, Horizon draws one over the router.
    router = visitor.page.locator(f"#flatTopologyCanvasContainer #id_{inland.router}")
    router.dispatch_event("mouseenter")
    visitor.page.get_by_role("button", name="Delete Interface").click()

    visitor.dialog().locator(".modal-footer .btn-danger").click()

    expected = (
        "Unable to change the interfaces of router edge. "
        f"It is on the path of locked instance payroll (reason: R&D… <b>now</b>). {WAYS_OUT}"
    )
    assert visitor.errors() == [expected]
    visitor.page.locator("#topologyMessages iframe").wait_for(state="detached")
    assert visitor.errors() == [expected]
    assert "covers router edge" in visitor.follow("with a waiver").inner_text()


def test_deleting_a_routers_interface(as_, inland):
    alice = as_("alice").open(f"/project/routers/{inland.router}/?tab=router_details__interfaces")
    alice.choose(inland.interface, "Delete Interface")

    assert alice.refusal() == f"Unable to change the interfaces of router edge. {ON_PATH}"


@both_dashboards()
@pytest.mark.parametrize(("kind", "label"), [("router", "edge"), ("network", "backoffice")])
def test_disabling_a_router_or_a_network(as_, payroll, name, dashboard, kind, label):
    visitor = as_(name).open(f"/{dashboard}/{kind}s/")
    dialog = visitor.choose(getattr(payroll, kind), f"Edit {kind.title()}")
    dialog.locator("label", has_text="Enable Admin State").click()

    assert visitor.refusal() == f"Unable to change the admin state of {kind} {label}. {ON_PATH}"


def test_turning_off_a_subnets_dhcp(as_, payroll):
    alice = as_("alice").open(pages.subnets_tab(payroll.network))
    dialog = alice.choose(payroll.subnet, "Edit Subnet")
    dialog.get_by_text("Next").click()
    dialog.locator("label", has_text="Enable DHCP").click()

    assert alice.refusal() == f"Unable to change the DHCP setting of subnet ledger. {ON_PATH}"


@pytest.mark.parametrize(
    ("name", "page", "kind", "action", "subject"),
    [
        pytest.param(
            *("alice", "/project/networks/", "network", "Delete Network", "network backoffice"),
            marks=pytest.mark.each_release,
        ),
        ("admin", "/admin/networks/", "network", "Delete Network", "network backoffice"),
        ("alice", pages.subnets_tab("{}"), "subnet", "Delete Subnet", "subnet ledger"),
        ("admin", pages.subnets_tab("{}", "admin"), "subnet", "Delete Subnet", "subnet ledger"),
        (
            "alice",
            "/project/security_groups/",
            "group",
            "Delete Security Group",
            "security group ssh",
        ),
    ],
)
def test_what_neutron_itself_keeps_names_the_lock(as_, payroll, name, page, kind, action, subject):
    visitor = as_(name).open(page.format(payroll.network))
    visitor.choose(getattr(payroll, kind), action)

    assert visitor.refusal() == (
        f"Unable to delete {subject}. It is still in use: locked instance payroll needs it."
    )


def test_adding_and_deleting_a_static_route(as_, inland, alice):
    hop = inland.fixed_ip.rpartition(".")[0] + ".254"
    alice.unlock(inland.server)
    routes = [{"destination": "192.0.2.0/24", "nexthop": hop}]
    ok(alice.neutron.put(f"/routers/{inland.router}", json={"router": {"routes": routes}}))
    alice.lock(inland.server, REASON)
    page = f"/project/routers/{inland.router}/?tab=router_details__extraroutes"
    expected = f"Unable to change the static routes of router edge. {ON_PATH}"

    visitor = as_("alice").open(page)
    dialog = visitor.follow("Add Static Route")
    dialog.locator("#id_destination").fill("198.51.100.0/24")
    dialog.locator("#id_nexthop").fill(hop)
    assert visitor.refusal() == expected

    visitor.open(page).page.locator("tbody").get_by_text("Delete Static Route").click()
    assert visitor.refusal() == expected


def test_disassociating_a_floating_ip_from_the_instances_menu(as_, payroll):
    alice = as_("alice").open(pages.instance(payroll.server))
    dialog = alice.act("Disassociate Floating IP")
    dialog.locator(".themable-select .dropdown-toggle").click()
    dialog.locator(f'a[data-select-value="{payroll.floating_ip}"]').click()

    assert alice.refusal().startswith("Unable to change the association of floating IP ")


def test_another_conflict_is_left_to_horizon(as_, payroll, alice):
    ssh_rule(alice, payroll.bastions, 8080, remote_ip_prefix="0.0.0.0/0")
    visitor = as_("alice").open(f"/project/security_groups/{payroll.bastions}/")
    visitor.follow("Add Rule").locator("#id_port").fill("8080")
    visitor.submit()

    (error,) = visitor.errors()
    assert error.startswith("Security group rule ")
    assert visitor.page.locator(".port-lock-refusal").count() == 0
