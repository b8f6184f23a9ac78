"""An instance's page shows what its lock holds, and sets and clears the tag."""

import pytest

from nova_port_lock import api
from tests.dashboard.estate import REASON
from tests.functional.support.user import ok


def tab(payroll, dashboard="project"):
    page = "detail" if dashboard == "admin" else ""
    return f"/{dashboard}/instances/{payroll.server.id}/{page}?tab=instance_details__port_lock"


def tags(user, path):
    return ok(user.neutron.get(f"{path}/tags"))["tags"]


def test_the_tab_lists_the_ports_and_the_path(as_, payroll):
    alice = as_("alice").open(f"/project/instances/{payroll.server.id}/")
    alice.page.get_by_role("link", name="Port Lock").click()

    assert alice.cells(payroll.port) == ["payroll-eth0"]
    assert alice.cells(payroll.network) == ["Network", "backoffice", "Held", "Exempt"]
    assert alice.cells(payroll.subnet) == ["Subnet", "ledger", "Held", "Exempt"]
    assert alice.cells(payroll.group) == ["Security group", "ssh", "Held", "Exempt"]
    assert alice.cells(payroll.floating_ip) == ["Floating IP", payroll.address, "Held", "Exempt"]
    assert alice.cells(payroll.interface) == ["Port", "network:router_interface", "Held", ""]
    assert f"Locked By Its owner Reason {REASON} Path Protection Enforced" in alice.text()
    alice.row(payroll.router).get_by_role("link", name="edge").click()
    alice.page.wait_for_url(f"**/project/routers/{payroll.router}/")


@pytest.mark.parametrize(
    ("name", "dashboard"),
    [pytest.param("alice", "project", marks=pytest.mark.brief), ("admin", "admin")],
)
def test_the_tag_is_set_and_cleared_after_a_confirmation(as_, payroll, alice, name, dashboard):
    router, visitor = f"/routers/{payroll.router}", as_(name).open(tab(payroll, dashboard))
    ok(alice.neutron.put(f"{router}/tags", json={"tags": ["prod"]}))

    assert "Router edge" in visitor.choose(payroll.router, "Exempt").inner_text()
    assert tags(alice, router) == ["prod"]
    visitor.submit()

    assert sorted(tags(alice, router)) == [api.EXEMPT_TAG, "prod"]
    assert visitor.cells(payroll.router) == ["Router", "edge", "Exempt", "Clear Exemption"]
    assert visitor.cells(payroll.interface)[2:] == ["Exempt through its parent", ""]
    assert f"/{dashboard}/instances/" in visitor.page.url

    visitor.choose(payroll.router, "Clear Exemption")
    visitor.submit()

    assert tags(alice, router) == ["prod"]
    assert visitor.cells(payroll.router)[2] == "Held"


@pytest.mark.parametrize("kind", ["network", "subnet", "group", "floating_ip"])
def test_each_kind_of_resource_takes_the_tag(as_, payroll, kind):
    alice, held = as_("alice").open(tab(payroll)), getattr(payroll, kind)
    for action, state in (("Exempt", "Exempt"), ("Clear Exemption", "Held")):
        alice.choose(held, action)
        alice.submit()
        assert alice.cells(held)[2] == state


def test_a_vip_takes_the_tag_though_a_locked_port_doesnt(as_, alice):
    vip = alice.port(alice.new_port(name="vip"))
    pair = {"ip_address": vip["fixed_ips"][0]["ip_address"]}
    port = alice.new_port(allowed_address_pairs=[pair])
    server = alice.boot([{"port": port}])
    alice.lock(server)
    visitor = as_("alice").open(f"/project/instances/{server.id}/?tab=instance_details__port_lock")

    visitor.choose(vip["id"], "Exempt")
    visitor.submit()

    assert alice.port(vip["id"])["tags"] == [api.EXEMPT_TAG]
    assert visitor.cells(port) == [port]


def test_a_reader_sees_the_path_but_cant_tag_it(as_, payroll, alice):
    rita = as_("rita").open(tab(payroll))
    assert rita.cells(payroll.router) == ["Router", "edge", "Held", ""]

    rita.open(f"/project/instances/{payroll.server.id}/port_lock/{payroll.router}/exempt")

    assert "you may not tag it" in rita.errors()[0]


def test_a_tag_that_neutron_refuses_is_an_error_and_no_login_page(as_, payroll, neutron):
    alice = as_("alice").open(tab(payroll))
    alice.choose(payroll.router, "Exempt")
    with neutron.fault("PUT .*/tags/", "error", status=403):
        alice.submit()

    assert alice.errors()[0].startswith("Unable to change the tags of edge")
    assert alice.cells(payroll.router)[2] == "Held"


def test_the_tab_says_when_the_path_is_not_enforced(as_, payroll, neutron, cloud):
    neutron.reload(path_protection="audit")
    try:
        alice = as_("alice").open(tab(payroll))
    finally:
        neutron.reload(path_protection="enforce", in_use_protection="enforce")

    assert alice.cells(payroll.router)[2] == "Not enforced"
    assert "Not enforced on this cloud" in alice.text()


def test_the_tab_tells_an_unlocked_instance_from_a_lifted_lock(as_, payroll, alice, admin):
    ok(admin.neutron.delete(f"/port-locks/{payroll.server.id}"))
    assert "is locked, but its ports are not" in as_("alice").open(tab(payroll)).text()

    alice.unlock(payroll.server)
    assert "This instance is not locked" in as_("alice").open(tab(payroll)).text()


def test_the_tab_says_so_when_the_lock_cant_be_read(as_, payroll, neutron):
    alice = as_("alice")
    with neutron.fault("GET .*/port-locks", "error", status=503):
        alice.open(tab(payroll))

    assert "Unable to read this instance's port lock" in alice.text()
