"""A resource's own page says which instances hold it, and shows its address lock."""

import pytest

from tests.dashboard.pages import both_dashboards
from tests.support.waivers import lock_address


@both_dashboards(project=pytest.mark.each_release, admin=pytest.mark.each_release)
def test_a_held_resources_page_names_its_instances(as_, payroll, alice, request, name, dashboard):
    backup = alice.boot([{"uuid": payroll.network}], name="backup")
    alice.lock(backup)
    request.addfinalizer(lambda: alice.delete(backup))
    request.addfinalizer(lambda: alice.unlock(backup))
    visitor = as_(name)

    for page in (f"routers/{payroll.router}/", f"networks/{payroll.network}/detail"):
        summary = visitor.open(f"/{dashboard}/{page}").text("#lock_summary")
        assert summary == "On the path of locked instances backup, payroll"
    visitor.page.locator("#lock_summary").get_by_role("link", name="backup").click()
    assert visitor.cells(backup.port)[2] == "Held"

    visitor.open(f"/project/security_groups/{payroll.group}/")
    assert visitor.text("#lock_summary") == "On the path of locked instance payroll"
    visitor.open(f"/project/security_groups/{payroll.bastions}/")
    assert visitor.page.locator("#lock_summary").count() == 0


@pytest.mark.each_release
def test_an_address_lock_shows_on_the_routers_and_the_floating_ips_pages(as_, payroll, alice):
    lock_address(alice, "router", payroll.router, reason="allow-listed")
    lock_address(alice, "floatingip", payroll.floating_ip, reason="in DNS")

    router = as_("alice").open(f"/project/routers/{payroll.router}/").text("#lock_summary")
    assert router == "On the path of locked instance payroll Address locked allow-listed"
    admin = as_("admin").open("/admin/floating_ips/")
    assert admin.cells(payroll.floating_ip)[-2] == "Address locked in DNS"
    admin.row(payroll.floating_ip).get_by_role("link", name=payroll.address).click()
    assert admin.text("#lock_summary") == "Address locked in DNS"
