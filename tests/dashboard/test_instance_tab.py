"""An instance's page shows what its lock holds, and its waivers and tags."""

import pytest

from nova_port_lock import api
from sandbox import horizon
from tests.dashboard import pages
from tests.dashboard.estate import REASON, ssh_rule
from tests.dashboard.pages import both_dashboards, lock_tab
from tests.support.user import ok
from tests.support.waivers import lock_address, waive


def tags(user, path):
    return ok(user.neutron.get(f"{path}/tags"))["tags"]


def rows(visitor):
    """The state of each row, by its name."""
    lines = visitor.page.locator("#lock_path tbody tr").evaluate_all(
        "rows => rows.map(row => [1, 2].map(place => row.cells[place].innerText.trim()))"
    )
    assert lines
    return dict(lines)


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

    assert alice.cells(payroll.port) == ["Port", payroll.port_name, "Held", "-", "Create Waiver"]
    assert alice.cells(payroll.network)[:3] == ["Network", "backoffice", "Held"]
    assert alice.actions(payroll.network) == ["Create Waiver"]
    assert alice.actions(payroll.interface) == []
    interface = payroll.fixed_ip.rpartition(".")[0] + ".1"
    named = ("ledger", "edge", "ssh", payroll.address, f"Interface {interface} of router edge")
    assert rows(alice).items() >= {**dict.fromkeys(named, "Held"), "bastions": "Not held"}.items()
    assert f"Reason {REASON} Protection Full" in alice.text()


@both_dashboards(admin=pytest.mark.each_release)
def test_the_tab_says_who_locked_it_and_when_and_what_met_the_lock(
    as_, spare, alice, carol, name, dashboard
):
    alice.unlock(spare.server)
    carol.lock(spare.server)
    actions = ok(alice.nova.get(f"/servers/{spare.server.id}/os-instance-actions"))
    since = actions["instanceActions"][0]["start_time"][:16].replace("T", " ")
    for _ in range(2):
        assert carol.update_port(spare.port, admin_state_up=False).status_code == 409
    waive(alice, "security_group", spare.group)
    ok(alice.neutron.delete(f"/security-group-rules/{spare.rule}"))

    visitor = as_(name).open(lock_tab(spare.server, dashboard))

    # Keystone tells only an admin a user's name.
    carols, alices = ("carol", "alice") if name == "admin" else (carol.id, "You")
    assert f"Locked By Its owner User {carols} Since {since} UTC" in visitor.text()
    history = visitor.text("#lock_history")
    assert f"Port {spare.port_name} Changing the admin state Refused {carols} " in history
    assert f"Rule {spare.rule} Deleting Passed by a waiver {alices} 1" in history


def test_what_has_no_page_in_horizon_is_listed_without_a_link(as_, alice):
    server = alice.boot()
    trunk = alice.create("trunk", name="uplink", port_id=server.port)["id"]
    alice.lock(server)

    visitor = as_("alice").open(lock_tab(server))

    assert visitor.cells(trunk) == ["Trunk", "uplink", "Held", "-", ""]
    assert visitor.row(trunk).locator("a").count() == 0


def test_the_tab_shows_address_locks(as_, payroll, alice):
    held = {"port": payroll.port, "router": payroll.router, "floatingip": payroll.floating_ip}
    for kind, id_ in held.items():
        lock_address(alice, kind, id_, reason="in DNS")

    visitor = as_("alice").open(lock_tab(payroll.server))

    assert [visitor.cells(id_)[3] for id_ in held.values()] == ["Address locked in DNS"] * 3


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
    assert found.keys() >= {f"{vip} on backoffice", forwarding, "offices"}
    assert ("Gateway of router edge" in found) == (name == "admin")
    assert not [each for each in found if each.count("-") >= 4 or "network:" in each]
    links = visitor.page.locator("#lock_path td:nth-child(2) a")
    targets = links.evaluate_all("links => links.map(link => link.getAttribute('href'))")
    # Horizon has no page for an address group.
    assert len(targets) == len(found) - 1
    for target in dict.fromkeys(each.partition("#")[0] for each in targets):
        assert visitor.open(target).page.url.endswith(target)
        assert visitor.page.locator(".messages .alert-danger").count() == 0, target


@pytest.mark.ovn
@both_dashboards()
def test_ovns_metadata_port_is_named_and_held(as_, payroll, alice, name, dashboard):
    (port,) = alice.ports(network_id=payroll.network, device_owner="network:distributed")

    visitor = as_(name).open(lock_tab(payroll.server, dashboard))

    label = f"Metadata at {port['fixed_ips'][0]['ip_address']} on backoffice"
    assert visitor.cells(port["id"]) == ["Port", label, "Held", "-", ""]


@pytest.mark.ovn
def test_a_firewall_is_named_on_the_path_and_in_the_history(as_, spare, alice):
    def create(kind, collection, **fields):
        body = {kind: {"name": "perimeter", **fields}}
        return ok(alice.neutron.post(f"/fwaas/{collection}", json=body))[kind]["id"]

    alice.unlock(spare.server)
    rule = create("firewall_rule", "firewall_rules", action="allow")
    policy = create("firewall_policy", "firewall_policies", firewall_rules=[rule])
    wiring = {"ports": [spare.interface], "ingress_firewall_policy_id": policy}
    group = create("firewall_group", "firewall_groups", **wiring)
    alice.lock(spare.server)
    off = {"firewall_rule": {"enabled": False}}
    assert alice.neutron.put(f"/fwaas/firewall_rules/{rule}", json=off).status_code == 409

    visitor = as_("alice").open(lock_tab(spare.server))

    for kind, id_ in {"group": group, "policy": policy, "rule": rule}.items():
        assert visitor.cells(id_) == [f"Firewall {kind}", "perimeter", "Held", "-", ""]
    assert "Firewall rule perimeter Changing" in visitor.text("#lock_history")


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
    assert "Protection Partial" in visitor.text()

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
    states = rows(alice)
    assert states["edge"] == states[payroll.port_name] == "Held, with a waiver"
    assert "Held" not in states.values()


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
def test_the_tag_is_cleared_after_a_confirmation(
    as_, payroll, alice, tagged_router, name, dashboard
):
    router = f"/routers/{payroll.router}"
    ok(alice.neutron.put(f"{router}/tags/prod"))
    visitor = as_(name).open(lock_tab(payroll.server, dashboard))
    assert rows(visitor)["edge"] == visitor.cells(payroll.interface)[2] == "Exempt"

    assert "router edge" in visitor.follow("Clear Exemption").inner_text()
    assert api.EXEMPT_TAG in tags(alice, router)
    visitor.submit()

    assert f"/{dashboard}/instances/" in visitor.page.url
    assert tags(alice, router) == ["prod"]
    assert rows(visitor)["edge"] == "Held"


def test_the_tag_is_cleared_from_each_kind_of_resource(as_, payroll, alice):
    paths = [
        *(f"/subnets/{payroll.subnet}", f"/networks/{payroll.network}", f"/ports/{payroll.port}"),
        *(f"/security-groups/{payroll.group}", f"/floatingips/{payroll.floating_ip}"),
    ]
    for path in paths:
        ok(alice.neutron.put(f"{path}/tags/{api.EXEMPT_TAG}"))
    visitor = as_("alice").open(lock_tab(payroll.server))

    for _ in paths:
        visitor.follow("Clear Exemption")
        visitor.submit()

    assert [tags(alice, path) for path in paths] == [[]] * len(paths)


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


def test_a_denied_untagging_is_an_error_and_no_login_page(as_, payroll, neutron, tagged_router):
    alice = as_("alice").open(lock_tab(payroll.server))
    alice.follow("Clear Exemption")
    with neutron.fault("DELETE .*/tags/", "error", status=403):
        assert alice.submit_in_vain().startswith("That didn't work. ")


def test_under_an_admins_lock_the_owner_is_offered_nothing_that_would_fail(
    as_, payroll, alice, admin, tagged_router
):
    waive(admin, "project", alice.project, user_id=None)
    admin.lock(payroll.server)

    visitor = as_("alice").open(lock_tab(payroll.server))

    assert rows(visitor)["edge"] == "Held"
    assert set(visitor.page.locator("#port_lock .btn").all_inner_texts()) == {"Clear Exemption"}


def test_without_path_protection_only_the_port_and_its_floating_ip_are_held(as_, payroll, options):
    options(path_protection="off")

    alice = as_("alice").open(lock_tab(payroll.server))

    states = rows(alice)
    assert states.pop(payroll.address) == states.pop(payroll.port_name) == "Held"
    assert set(states.values()) <= {"Not held", "Not held: another project owns it"}
    assert "Protection Partial" in alice.text()
    page = f"/project/routers/{payroll.router}/"
    assert alice.open(page).text("#lock_summary").endswith("payroll (not enforced)")


@pytest.mark.parametrize(
    "rollout",
    [{"port_protection": "audit", "path_protection": "audit"}, {"enforced_projects": "0" * 32}],
)
def test_a_project_that_is_only_audited_is_told_so(as_, payroll, options, rollout):
    options(**rollout)

    alice = as_("alice").open(lock_tab(payroll.server))

    assert alice.cells(payroll.router)[2] == alice.cells(payroll.port)[2] == "Audited only"
    assert "Protection None" in alice.text()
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
        "-",
        "",
    ]
    assert visitor.cells(admin.subnet_of(network))[2] == "Not held: another project owns it"
