"""Real clients against a locked server, with no [port_lock] option set.

The teardown after an unlock runs with in-use protection, which is all that could refuse it then.
"""

import pytest

from tests.clients import clients
from tests.clients.inventory import inventory
from tests.support.user import Server, ok
from tests.support.waiting import eventually

REASON = "month-end run"

# Without a floating IP, Neutron itself would let the router be taken apart.
with_and_without_a_floating_ip = pytest.mark.parametrize(
    "floating_ip", [True, False], ids=["floating_ip", "snat"]
)


def build_payroll(tenant):
    """What the clients' definitions build, but for the floating IP. Returns the server's port."""
    network = tenant.network()
    router = tenant.create("router", external_gateway_info={"network_id": tenant.public})["id"]
    interface = {"subnet_id": tenant.subnet_of(network)}
    ok(tenant.neutron.put(f"/routers/{router}/add_router_interface", json=interface))
    group = tenant.create("security_group", name="ssh")["id"]
    ssh = {"direction": "ingress", "protocol": "tcp", "port_range_min": 22, "port_range_max": 22}
    tenant.create("security_group_rule", security_group_id=group, **ssh)
    return tenant.boot([{"uuid": network}], security_groups=[{"name": "ssh"}]).port


def lock_payroll(tenant, floating_ip):
    """Returns the server, and all that the project has once it is locked."""
    (found,) = ok(tenant.nova.get("/servers"))["servers"]
    server = Server(tenant.cloud, found["id"], found["name"])
    tenant.lock(server, REASON)
    whole = inventory(tenant)
    path = ok(tenant.neutron.get(f"/port-locks/{server.id}/path"))["path"]
    expected = {"network", "subnet", "router", "port", "security_group"}
    assert {entry["type"] for entry in path} == expected | (
        {"floatingip"} if floating_ip else set()
    )
    return server, whole


@pytest.fixture(params=["opentofu", "ansible", pytest.param("heat", marks=pytest.mark.full)])
def client(request, tenant, tmp_path, floating_ip):
    if request.param == "heat":
        return clients.Heat(tenant, request.getfixturevalue("heat"), floating_ip)
    kind = clients.OpenTofu if request.param == "opentofu" else clients.Ansible
    return kind(tenant, tmp_path, floating_ip=floating_ip)


@with_and_without_a_floating_ip
def test_a_client_reruns_cleanly_and_tears_down_only_after_an_unlock(
    client, tenant, floating_ip, neutron
):
    built = client.apply()
    assert built.succeeded and built.changed, built.output
    server, whole = lock_payroll(tenant, floating_ip)

    rerun = client.apply()
    assert rerun.succeeded and not rerun.changed, rerun.output
    assert inventory(tenant) == whole

    refused = client.destroy()
    assert not refused.succeeded
    assert f"locked server {server.id} (reason: {REASON})" in refused.output
    assert inventory(tenant) == whole

    tenant.unlock(server)
    with neutron.options(in_use_protection="enforce"):
        teardown = client.destroy()
    assert teardown.succeeded, teardown.output
    assert inventory(tenant) == {}


@with_and_without_a_floating_ip
def test_project_cleanup_leaves_a_locked_server_its_path_until_an_unlock(
    tenant, tmp_path, floating_ip, neutron
):
    port = build_payroll(tenant)
    if floating_ip:
        tenant.create("floatingip", floating_network_id=tenant.public, port_id=port)
    server, whole = lock_payroll(tenant, floating_ip)

    # Its exit status says nothing, so look at what is left. A second run gets no further.
    for _ in range(2):
        refused = clients.project_cleanup(tenant, tmp_path)
        assert f"Instance {server.id} is locked" in refused.output
        assert inventory(tenant) == whole

    tenant.unlock(server)
    with neutron.options(in_use_protection="enforce"):
        clients.project_cleanup(tenant, tmp_path)
        eventually(lambda: inventory(tenant) == {}, timeout=20)


@pytest.mark.parametrize("forwarding", [True, False], ids=["forwarding", "snat"])
def test_neutron_purge_leaves_a_locked_server_its_whole_path(tenant, admin, forwarding):
    port = tenant.port(build_payroll(tenant))
    # No agent runs here to make it.
    dhcp = {"project_id": tenant.project, "device_owner": "network:dhcp", "device_id": "dhcp"}
    admin.new_port(port["network_id"], **dhcp)
    if forwarding:
        address = tenant.create("floatingip", floating_network_id=tenant.public)["id"]
        ssh = {"protocol": "tcp", "internal_port": 22, "external_port": 22}
        ssh["internal_port_id"] = port["id"]
        ssh["internal_ip_address"] = port["fixed_ips"][0]["ip_address"]
        forwardings = f"/floatingips/{address}/port_forwardings"
        ok(tenant.neutron.post(forwardings, json={"port_forwarding": ssh}))
    server = Server(tenant.cloud, port["device_id"], "payroll")
    tenant.lock(server, REASON)
    whole = inventory(tenant)

    for user in (tenant, admin):
        assert "could not be deleted" in clients.purge(user, tenant.project)
        assert inventory(tenant) == whole

    tenant.unlock(server)
    tenant.delete(server)
    clients.purge(tenant, tenant.project)
    assert inventory(tenant) == {}


def test_a_locked_floating_ip_outlives_its_stack_and_serves_the_next(tenant, tmp_path):
    tofu = clients.OpenTofu(tenant, tmp_path, floating_ip=True)
    assert tofu.apply().succeeded
    (before,) = ok(tenant.neutron.get("/floatingips"))["floatingips"]
    clients.lock_address(tenant, tmp_path, before["floating_ip_address"], REASON)

    destroyed = tofu.destroy()

    assert not destroyed.succeeded and REASON in destroyed.output
    assert list(inventory(tenant)) == [("floatingips", before["id"])]

    rebuilt = tofu.apply()

    assert rebuilt.succeeded, rebuilt.output
    (after,) = ok(tenant.neutron.get("/floatingips"))["floatingips"]
    (server,) = ok(tenant.nova.get("/servers"))["servers"]
    assert after["floating_ip_address"] == before["floating_ip_address"]
    assert tenant.port(after["port_id"])["device_id"] == server["id"]


def test_project_cleanup_leaves_a_locked_floating_ip_and_nothing_else(tenant, tmp_path):
    network, _ = tenant.routed_network()
    port = tenant.boot([{"uuid": network}]).port
    kept = tenant.create("floatingip", floating_network_id=tenant.public, port_id=port)
    tenant.create("floatingip", floating_network_id=tenant.public)
    clients.lock_address(tenant, tmp_path, kept["floating_ip_address"], REASON)

    cleaned = clients.project_cleanup(tenant, tmp_path)

    assert REASON in cleaned.output
    assert list(inventory(tenant)) == [("floatingips", kept["id"])]
