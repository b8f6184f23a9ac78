"""Each way out that a refusal names can be followed to the end, without leaving Horizon."""

import pytest

from nova_port_lock import api
from sandbox import horizon
from tests.dashboard import pages
from tests.dashboard.estate import REASON, ssh_rule
from tests.dashboard.pages import both_dashboards
from tests.support.user import ok
from tests.support.waiting import eventually

EACH_RELEASE = pytest.mark.each_release


def live_waivers(user):
    return ok(user.neutron.get(api.WAIVER_PATH))[api.WAIVERS]


def try_to_delete(visitor, port, dashboard):
    visitor.open(pages.port(port, dashboard)).act("Delete Port")


@pytest.mark.brief
def test_a_waiver_from_the_refusal_lets_just_that_change_through(as_, payroll, alice):
    rule, page = ssh_rule(alice, payroll.group), f"/project/security_groups/{payroll.group}/"
    visitor = as_("alice").open(page)
    visitor.choose(rule, "Delete Rule")
    assert visitor.refusal() == (
        "Unable to delete rule TCP 22 from 0.0.0.0/0. "
        f"It is on the path of locked instance payroll (reason: {REASON}). "
        "Unlock instance payroll first. Or allow just this change with a waiver."
    )

    assert "covers security group ssh" in visitor.waive("closing SSH")

    assert visitor.page.url.endswith(page)
    (waiver,) = live_waivers(alice)
    assert (waiver["resource_id"], waiver["allow"]) == (payroll.group, ["delete"])
    assert (waiver["user_id"], waiver["reason"]) == (alice.id, "closing SSH")
    visitor.choose(rule, "Delete Rule")
    visitor.submit()
    assert alice.neutron.get(f"/security-group-rules/{rule}").status_code == 404
    assert alice.show(payroll.server)["locked"]


@both_dashboards(admin=EACH_RELEASE)
def test_unlocking_and_then_detaching_frees_a_port(as_, alice, name, dashboard):
    port, visitor = alice.new_port(), as_(name)
    server = alice.boot([{"port": port}], name="web")
    alice.lock(server, "launch day")
    try_to_delete(visitor, port, dashboard)
    assert "Unlock instance web first. Then use its Detach Interface action." in visitor.refusal()

    assert "launch day" in visitor.follow("Unlock instance web first").inner_text()
    visitor.submit()

    assert not alice.show(server)["locked"] and not alice.port(port)["locked"]
    try_to_delete(visitor, port, dashboard)
    instead = "It is in use by instance web. Use the instance's Detach Interface action instead."
    assert instead in visitor.refusal()
    with visitor.page.expect_navigation():
        visitor.page.locator(".port-lock-refusal").get_by_role("link", name="web").click()
    dialog = visitor.act("Detach Interface")
    dialog.locator(".themable-select .dropdown-toggle").click()
    dialog.locator(f'a[data-select-value="{port}"]').click()
    visitor.submit()
    assert visitor.page.url.endswith(f"/{dashboard}/instances/")
    eventually(lambda: alice.port(port)["device_id"] == "")


@EACH_RELEASE
def test_an_admin_is_refused_another_projects_port_and_deletes_it_with_a_waiver(as_, alice):
    server, admin = alice.boot(name="tenants"), as_("admin")
    alice.lock(server)
    try_to_delete(admin, server.port, "admin")
    assert "It belongs to locked instance tenants." in admin.refusal()

    admin.waive()
    try_to_delete(admin, server.port, "admin")
    admin.submit()

    assert alice.ports(id=server.port) == []


@both_dashboards()
def test_with_two_locks_only_the_waiver_is_offered(as_, alice, name, dashboard):
    network, visitor = alice.network(name="crowded"), as_(name)
    for _ in range(2):
        alice.lock(alice.boot([{"uuid": network}], name="node"))

    def disable():
        dialog = visitor.choose(network, "Edit Network")
        dialog.locator("label", has_text="Enable Admin State").click()

    visitor.open(f"/{dashboard}/networks/")
    disable()
    assert visitor.refusal().endswith(
        "on the path of locked instance node and 1 more. Allow just this change with a waiver."
    )
    visitor.waive()
    disable()
    visitor.submit()

    assert not ok(alice.neutron.get(f"/networks/{network}"))["network"]["admin_state_up"]


@EACH_RELEASE
def test_a_shelved_instances_port_cant_be_detached_so_an_admin_waives_it(as_, alice):
    server = alice.boot(name="dormant")
    ok(alice.act(server, "shelve"))
    alice.wait(server, "SHELVED_OFFLOADED")
    why = "only while it is active or shut off, and it is Shelved Offloaded."
    member, admin = as_("alice"), as_("admin")

    try_to_delete(member, server.port, "project")
    waiver = "Or allow just this change with a waiver."
    # From Neutron 29, policy lets no member delete a port that a server has.
    way = "Or ask an admin to free the port." if horizon.release() >= "2026.2" else waiver
    assert member.refusal().endswith(f"{why} {way}")
    try_to_delete(admin, server.port, "admin")
    assert admin.refusal().endswith(f"{why} {waiver}")

    admin.waive()
    try_to_delete(admin, server.port, "admin")
    admin.submit()
    assert alice.ports(id=server.port) == []


def test_a_refusal_knows_of_an_unlock_that_did_not_reach_the_ports(as_, payroll, alice, neutron):
    with neutron.fault("DELETE .*/port-locks", "error"):
        assert alice.act(payroll.server, "unlock").status_code == 503
    visitor = as_("alice").open("/project/floating_ips/")
    visitor.choose(payroll.floating_ip, "Disassociate")

    assert "didn't reach its ports, so unlock instance payroll again." in visitor.refusal()
    visitor.follow("unlock instance payroll again")
    visitor.submit()

    assert alice.port_lock(payroll.server.id) is None


def test_a_waiver_that_neutron_denies_is_an_error_in_the_dialog(as_, payroll, alice):
    rita = as_("rita").open(f"/project/networks/port_lock/router/waive?id={payroll.router}")
    rita.page.fill("#id_reason", "curious")

    rita.page.locator(".modal-footer .btn-primary").click()

    assert rita.text("fieldset .alert-danger") == "That didn't work. Your roles don't allow it."
    assert live_waivers(alice) == []


def test_a_waiver_that_times_out_is_not_confirmed_and_is_listed(as_, payroll, alice, neutron):
    visitor = as_("alice").open("/project/floating_ips/")
    visitor.choose(payroll.floating_ip, "Disassociate")
    visitor.refusal()

    with neutron.fault("POST .*/port-lock-waivers", "hold-answer"):
        visitor.waive("moving it")

    assert visitor.said("warning") == [
        "Not confirmed. Neutron didn't answer. It may have been done, so look before you repeat it."
    ]
    (waiver,) = live_waivers(alice)
    assert "moving it" in visitor.cells(waiver["id"])


def test_a_waiver_that_passes_nothing_comes_with_neutrons_warning(as_, payroll, admin):
    visitor = as_("alice").open(pages.lock_tab(payroll.server))
    visitor.choose(payroll.router, "Create Waiver").locator("#id_reason").fill("routes")
    admin.lock(payroll.server)

    visitor.submit()

    assert "doesn't pass an admin's lock" in visitor.text(".messages .alert-warning")
    assert visitor.page.locator(".messages .alert-success").count() == 0


def test_a_dialog_never_leads_to_another_site(as_, payroll):
    query = f"id={payroll.router}&next=https://elsewhere.example/"
    visitor = as_("alice").open(f"/project/networks/port_lock/router/waive?{query}")

    assert visitor.page.locator("a.cancel").get_attribute("href") == "/project/instances/"
