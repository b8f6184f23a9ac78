"""An instance's page shows what its lock holds, and its waivers and tags."""

import pytest

from nova_port_lock import api
from sandbox import horizon
from tests.dashboard import pages
from tests.dashboard.estate import REASON, ssh_rule
from tests.dashboard.pages import both_dashboards, lock_tab
from tests.support.user import ok
from tests.support.waivers import waive


def tags(user, path):
    return ok(user.neutron.get(f"{path}/tags"))["tags"]


def rows(visitor, table="lock_path"):
    """The state of each row, by its name."""
    ids = visitor.page.locator(f"#{table} tbody tr").evaluate_all(
        "rows => rows.map(row => row.dataset.objectId)"
    )
    return {cells[-3]: cells[-2] for cells in map(visitor.cells, ids)}


@pytest.fixture
def tagged_router(payroll, alice):
    url = f"/routers/{payroll.router}/tags/{api.EXEMPT_TAG}"
    ok(alice.neutron.put(url))
    yield
    alice.neutron.delete(url)


@pytest.mark.brief
def test_the_tab_lists_the_ports_and_the_path(as_, payroll):
    alice = as_("alice").open(pages.instance(payroll.server))
    alice.page.get_by_role("link", name="Port Lock").click()

    assert alice.cells(payroll.port) == [payroll.port_name, "Held", "Create Waiver"]
    assert alice.cells(payroll.network)[:3] == ["Network", "backoffice", "Held"]
    assert alice.actions(payroll.network) == ["Create Waiver", "Exempt"]
    assert alice.actions(payroll.interface) == []
    interface = payroll.fixed_ip.rpartition(".")[0] + ".1"
    named = ("ledger", "edge", "ssh", payroll.address, "Gateway of router edge")
    assert rows(alice).keys() >= {*named, f"Interface {interface} of router edge"}
    assert f"Locked By Its owner Reason {REASON} Port Protection Enforced" in alice.text()


@both_dashboards(project=pytest.mark.each_release)
def test_every_row_has_a_name_and_leads_to_a_page(as_, spare, alice, name, dashboard):
    alice.unlock(spare.server)
    vip = alice.port(alice.new_port(network_id=spare.network))["fixed_ips"][0]["ip_address"]
    ok(alice.update_port(spare.port, allowed_address_pairs=[{"ip_address": vip}]))
    # Neutron forwards only to an address that has no floating IP.
    ok(alice.neutron.delete(f"/floatingips/{spare.floating_ip}"))
    outside = alice.create("floatingip", floating_network_id=alice.public)
    target = {"internal_port_id": spare.port, "internal_ip_address": spare.fixed_ip}
    body = {**target, "protocol": "tcp", "internal_port": 22, "external_port": 2222}
    url = f"/floatingips/{outside['id']}/port_forwardings"
    ok(alice.neutron.post(url, json={"port_forwarding": body}))
    offices = alice.create("address_group", name="offices", addresses=["192.0.2.0/24"])["id"]
    ssh_rule(alice, spare.group, remote_address_group_id=offices)
    alice.lock(spare.server)
    visitor = as_(name).open(lock_tab(spare.server, dashboard))

    forwarding = f"TCP {outside['floating_ip_address']}:2222 to {spare.fixed_ip}:22"
    found = rows(visitor)
    assert found.keys() >= {f"{vip} on backoffice", forwarding, "offices", "Gateway of router edge"}
    assert not [each for each in found if each.count("-") >= 4 or "network:" in each]
    links = visitor.page.locator("#lock_path td:nth-child(2) a, #locked_ports td:first-child a")
    targets = links.evaluate_all("links => links.map(link => link.getAttribute('href'))")
    assert len(targets) == len(found) + 1
    for target in dict.fromkeys(each.partition("#")[0] for each in targets):
        assert visitor.open(target).page.url.endswith(target)
        assert visitor.page.locator(".messages .alert-danger").count() == 0, target


@pytest.mark.ovn
@both_dashboards()
def test_ovns_metadata_port_is_named_and_held(as_, payroll, alice, name, dashboard):
    (port,) = alice.ports(network_id=payroll.network, device_owner="network:distributed")

    visitor = as_(name).open(lock_tab(payroll.server, dashboard))

    label = f"Metadata at {port['fixed_ips'][0]['ip_address']} on backoffice"
    assert visitor.cells(port["id"]) == ["Port", label, "Held", ""]


@both_dashboards(project=pytest.mark.each_release)
def test_a_waiver_is_created_shown_and_ended(as_, payroll, alice, name, dashboard):
    visitor = as_(name).open(lock_tab(payroll.server, dashboard))
    dialog = visitor.choose(payroll.subnet, "Create Waiver")
    dialog.locator("#id_allow").select_option(label="Changing the host routes")
    dialog.locator("#id_expires_in").select_option(label="1 hour")
    dialog.locator("#id_reason").fill("new VPN")
    visitor.submit()

    (waiver,) = ok(alice.neutron.get(api.WAIVER_PATH))[api.WAIVERS]
    assert waiver["allow"] == ["host_routes"]
    grantor = "An admin" if name == "admin" else "The project"
    until = waiver["expires_at"][:16].replace("T", " ")
    assert visitor.cells(waiver["id"]) == [
        *("Subnet ledger", "Changing the host routes", "You", grantor, "new VPN"),
        *(f"{until} UTC", "End Waiver"),
    ]
    assert rows(visitor)["ledger"] == "Held, with a waiver"

    visitor.choose(waiver["id"], "End Waiver")
    visitor.submit()
    assert ok(alice.neutron.get(api.WAIVER_PATH))[api.WAIVERS] == []
    assert rows(visitor)["ledger"] == "Held"


def test_a_waiver_for_the_instance_covers_every_row(as_, payroll):
    alice = as_("alice").open(lock_tab(payroll.server))
    dialog = alice.follow("Create Waiver for Instance")
    dialog.locator("#id_allow").select_option(label="Any change")
    dialog.locator("#id_reason").fill("rewiring")
    alice.submit()

    assert "This instance Any change You" in alice.text("#waivers")
    assert set(rows(alice).values()) == {"Held, with a waiver"}


def test_an_unlocked_instance_shows_what_is_left_over(as_, payroll, alice, admin, tagged_router):
    own = waive(alice, "server", payroll.server.id, user_id=None, expires_in=None)["id"]
    admins = waive(admin, "project", alice.project)["id"]
    alice.unlock(payroll.server)
    visitor = as_("alice").open(lock_tab(payroll.server))

    assert "This instance is not locked" in visitor.text()
    assert visitor.cells(own)[:3] == ["This instance", "Any change", "Anyone"]
    assert visitor.actions(admins) == [] and "(hidden)" in visitor.cells(admins)
    for row, action in ((own, "End Waiver"), (payroll.router, "Clear Exemption")):
        visitor.choose(row, action)
        visitor.submit()
        assert visitor.row(row).count() == 0
    assert api.EXEMPT_TAG not in tags(alice, f"/routers/{payroll.router}")


@both_dashboards(project=pytest.mark.each_release)
def test_the_tag_is_set_and_cleared_after_a_confirmation(as_, spare, alice, name, dashboard):
    router, visitor = f"/routers/{spare.router}", as_(name).open(lock_tab(spare.server, dashboard))
    ok(alice.neutron.put(f"{router}/tags", json={"tags": ["prod"]}))

    assert "router edge" in visitor.choose(spare.router, "Exempt").inner_text()
    assert tags(alice, router) == ["prod"]
    visitor.submit()

    assert sorted(tags(alice, router)) == [api.EXEMPT_TAG, "prod"]
    assert visitor.cells(spare.router) == ["Router", "edge", "Exempt", "Clear Exemption"]
    assert visitor.cells(spare.interface)[2:] == ["Exempt through its parent", ""]
    assert f"/{dashboard}/instances/" in visitor.page.url

    visitor.choose(spare.router, "Clear Exemption")
    visitor.submit()

    assert tags(alice, router) == ["prod"]
    assert visitor.cells(spare.router)[2] == "Held"


def test_each_kind_of_resource_takes_the_tag(as_, spare):
    alice = as_("alice").open(lock_tab(spare.server))
    for held in (spare.subnet, spare.network, spare.group, spare.floating_ip):
        for action, state in (("Exempt", "Exempt"), ("Clear Exemption", "Held")):
            alice.choose(held, action)
            alice.submit()
            assert alice.cells(held)[2] == state


def test_a_vip_takes_the_tag_though_a_locked_port_doesnt(request, as_, alice):
    vip = alice.port(alice.new_port(name="vip"))
    # Every instance's tab lists the project's tags.
    request.addfinalizer(lambda: alice.neutron.delete(f"/ports/{vip['id']}/tags"))
    pair = {"ip_address": vip["fixed_ips"][0]["ip_address"]}
    port = alice.new_port(allowed_address_pairs=[pair])
    server = alice.boot([{"port": port}])
    alice.lock(server)
    visitor = as_("alice").open(lock_tab(server))

    visitor.choose(vip["id"], "Exempt")
    visitor.submit()

    assert alice.port(vip["id"])["tags"] == [api.EXEMPT_TAG]
    assert visitor.actions(port) == ["Create Waiver"]


@pytest.mark.each_release
def test_a_reader_sees_the_path_but_gets_no_more_buttons_than_stock_gives(as_, payroll):
    # Before 27, Horizon applies Nova's old rules, by which any role in the project may act.
    old_rules = horizon.release() < "2026.2"
    rita = as_("rita").open(lock_tab(payroll.server))

    assert ("Unlock Instance" in rita.actions()) == old_rules
    assert rita.cells(payroll.router)[:3] == ["Router", "edge", "Held"]
    buttons = set(rita.page.locator("#port_lock .btn").all_inner_texts())
    by_the_unlock_rule = {"Unlock Instance", "Create Waiver for Instance", "Create Waiver"}
    assert buttons == (by_the_unlock_rule if old_rules else set())

    rita.open(f"/project/instances/{payroll.server.id}/port_lock/router/{payroll.router}/exempt")

    assert "you may not tag it" in rita.text()


def test_a_tag_that_neutron_refuses_is_an_error_and_no_login_page(as_, payroll, neutron):
    alice = as_("alice").open(lock_tab(payroll.server))
    alice.choose(payroll.router, "Exempt")
    with neutron.fault("PUT .*/tags/", "error", status=403):
        assert alice.submit_in_vain().startswith("That didn't work: ")


def test_under_an_admins_lock_the_owner_is_offered_nothing_that_would_fail(
    as_, payroll, alice, admin, tagged_router
):
    waive(admin, "project", alice.project, user_id=None)
    admin.lock(payroll.server)

    visitor = as_("alice").open(lock_tab(payroll.server))

    assert rows(visitor)["edge"] == "Held, in spite of its tag"
    assert visitor.page.locator("#port_lock .btn").all_inner_texts() == ["Clear Exemption"]


def test_without_path_protection_only_the_port_and_its_floating_ip_are_held(as_, payroll, options):
    options(path_protection="off")

    alice = as_("alice").open(lock_tab(payroll.server))

    states = rows(alice)
    assert states.pop(payroll.address) == alice.cells(payroll.port)[1] == "Held"
    assert set(states.values()) == {"Not enforced"}
    assert "Path Protection Not enforced on this cloud" in alice.text()


@pytest.mark.parametrize(
    "rollout",
    [{"port_protection": "audit", "path_protection": "audit"}, {"enforced_projects": "0" * 32}],
)
def test_a_project_that_is_only_audited_is_told_so(as_, payroll, options, rollout):
    options(**rollout)

    alice = as_("alice").open(lock_tab(payroll.server))

    assert {*rows(alice).values(), alice.cells(payroll.port)[1]} == {"Audited only"}
    assert "Port Protection Audited only" in alice.text()
    assert "Locked with payroll (not enforced)" in alice.open(pages.port(payroll.port)).text()


def test_another_projects_network_is_shown_as_not_held(as_, alice, admin):
    network = admin.network(name="provider", shared=True)
    server = alice.boot([{"uuid": network}])
    alice.lock(server)

    visitor = as_("alice").open(lock_tab(server))

    assert visitor.cells(network) == [
        "Network",
        "provider",
        "Not held: another project owns it",
        "",
    ]
    assert visitor.cells(admin.subnet_of(network))[2] == "Not held: another project owns it"
