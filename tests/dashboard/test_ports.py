"""The lock in port lists and on a port's page."""

import pytest

from tests.dashboard.estate import REASON
from tests.dashboard.pages import ports_tab
from tests.support.neutron import Log
from tests.support.user import ok

SHOWN = f"Locked with payroll {REASON}"
MARKUP = "<b id=injected>bold</b> &amp; <script>document.title='run'</script> {$ 6*7 $}"


@pytest.mark.brief
def test_a_port_list_shows_the_lock_with_a_link_to_its_instance(as_, payroll):
    alice = as_("alice").open(ports_tab(payroll.network))

    assert alice.cells(payroll.port)[-2] == SHOWN
    assert alice.cells(payroll.interface)[-2] == "-"
    alice.row(payroll.port).get_by_role("link", name="payroll", exact=True).click()
    alice.page.wait_for_url(f"**/project/instances/{payroll.server.id}/?tab=*")


def test_an_instances_interfaces_show_the_lock_until_it_is_unlocked(as_, payroll, alice):
    interfaces = f"/project/instances/{payroll.server.id}/?tab=instance_details__interfaces"
    assert SHOWN in as_("alice").open(interfaces).cells(payroll.port)

    alice.unlock(payroll.server)

    assert "Locked" not in as_("alice").open(interfaces).text("#interfaces")


@pytest.mark.parametrize(("name", "dashboard"), [("rita", "project"), ("admin", "admin")])
def test_the_port_page_shows_the_lock(as_, payroll, name, dashboard):
    visitor = as_(name).open(f"/{dashboard}/networks/ports/{payroll.port}/detail")

    assert visitor.text("#lock_summary") == SHOWN
    link = visitor.page.locator("#lock_summary a").get_attribute("href")
    assert link.startswith(f"/{dashboard}/instances/{payroll.server.id}/")
    assert "MAC Address" in visitor.text()
    visitor.open(f"/{dashboard}/networks/ports/{payroll.interface}/detail")
    assert "Locked" not in visitor.text()


@pytest.mark.each_release
def test_the_admins_list_of_a_members_network_has_its_ports_and_their_locks(as_, payroll):
    admin = as_("admin").open(ports_tab(payroll.network, "admin"))

    assert admin.cells(payroll.port)[-2] == SHOWN
    assert admin.cells(payroll.interface)[-2] == "-"
    link = admin.row(payroll.port).locator(f'a[href^="/admin/instances/{payroll.server.id}/"]')
    assert link.count() == 1


def test_a_subport_shows_the_lock_of_its_trunks_instance(as_, alice):
    network = alice.network()
    server, subport = alice.boot(name="trunked"), alice.new_port(network_id=network)
    subports = [{"port_id": subport, "segmentation_type": "vlan", "segmentation_id": 9}]
    alice.create("trunk", port_id=server.port, sub_ports=subports)
    alice.lock(server, "has a trunk")

    cells = as_("alice").open(ports_tab(network)).cells(subport)

    assert "Locked with trunked has a trunk" in cells


def test_a_port_shows_its_lock_whatever_its_device_owner(as_, alice, service):
    server = alice.boot(name="disguised")
    ok(service.update_port(server.port, device_owner="mine"))
    alice.lock(server)

    visitor = as_("alice").open(f"/project/networks/ports/{server.port}/detail")

    assert visitor.text("#lock_summary") == "Locked with disguised"


def test_markup_in_a_reason_or_a_name_stays_text(as_, payroll, alice):
    def rename(name):
        alice.unlock(payroll.server)
        ok(alice.nova.put(f"/servers/{payroll.server.id}", json={"server": {"name": name}}))

    def assert_inert():
        text = visitor.text("#main_content")
        assert "<i id=injected>" in text and MARKUP.partition(" {$")[0] in text
        # Horizon's own escaping keeps Angular from evaluating it.
        assert "{% 6*7 %}" in text
        assert visitor.page.locator("#injected").count() == 0
        assert visitor.page.title() != "run"

    rename("<i id=injected>")
    alice.lock(payroll.server, MARKUP)
    visitor = as_("alice")
    try:
        visitor.open(f"/project/instances/{payroll.server.id}/?tab=instance_details__port_lock")
        assert_inert()
        visitor.open(f"/project/networks/ports/{payroll.port}/detail")
        assert_inert()
        visitor.open(ports_tab(payroll.network))
        assert_inert()
        visitor.choose(payroll.port, "Delete Port")
        visitor.submit()
        assert MARKUP.partition(" {$")[0] in visitor.errors()[0]
        assert_inert()
    finally:
        rename("payroll")


def test_more_locked_rows_cost_no_more_requests(as_, alice, neutron, cloud):
    network, visitor = alice.network(), as_("alice")

    def requests_with_more(servers):
        for _ in range(servers):
            alice.lock(alice.boot([{"uuid": network}]))
            alice.new_port(network_id=network)
        nova = Log(cloud, "nova-api")
        with neutron.journal() as journal:
            visitor.open(ports_tab(network))
        # A late event from a boot may have Nova reread a port meanwhile.
        horizons = [each for each in journal if each["global_request_id"] is None]
        ours = [each for each in horizons if "lock" in each["path"]]
        return len(horizons), len(ours), len(nova.lines('"GET /v2.1/servers'))

    few, many = requests_with_more(1), requests_with_more(3)

    assert visitor.text("#ports").count("Locked with vm-") == 4
    # The locked ports, their locks, the settings and the address locks; the names from Nova.
    # For the line under the title, the network's locks, their empty next page, and the names.
    assert few[1:] == (6, 2)
    assert few == many
