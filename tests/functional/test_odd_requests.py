"""Whatever a request holds, a guard never turns stock Neutron's 4xx into a 500."""

import hypothesis
import pytest
from hypothesis import strategies as st

from sandbox import config
from tests.support.path import Path
from tests.support.user import new_id, ok

pytestmark = pytest.mark.real_backends

TEXT = st.sampled_from(["\ud800", "🔒", "\x00", "", " ", "%", "x" * 300, "compute:x", new_id()])
KEYS = st.sampled_from(
    ["port_id", "network_id", "ip_address", "subnet_id", "destination", "nexthop"]
)
ODD = st.recursive(
    TEXT | st.sampled_from([None, True, 0, -1, 10**30, 1.5]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=3,
)


def requests(path, trunk, odd):
    """Each guarded call as (method, URL, body), with `odd` wherever a guard reads."""
    router, port = f"/routers/{path.router}", f"/ports/{path.port}"
    new = {"network_id": path.network, "device_owner": "compute:x", "security_groups": [new_id()]}
    yield "POST", "/ports", {"port": {**new, "device_id": odd}}
    yield "POST", "/ports", {"ports": [{**new, "device_id": "x", "project_id": odd}]}
    yield "POST", "/trunks", {"trunk": {"port_id": odd}}
    yield "POST", f"{port}/bindings", {"binding": {"host": odd}}
    yield "PUT", f"{port}/bindings/host/activate", {"port_id": odd}
    for url, name in (
        (port, "device_id"),
        (port, "allowed_address_pairs"),
        (f"/ports/{path.vip}", "fixed_ips"),
        (f"/ports/{path.dhcp}", "device_id"),
    ):
        yield "PUT", url, {"port": {name: odd, "security_groups": [new_id()]}}
    for action in ("add_subports", "remove_subports"):
        yield "PUT", f"/trunks/{trunk}/{action}", {"sub_ports": odd}
    for action in ("add_router_interface", "remove_router_interface"):
        for body in ({"port_id": odd}, {"subnet_id": odd}, odd):
            yield "PUT", f"{router}/{action}", body
    for action in ("add_extraroutes", "remove_extraroutes"):
        yield "PUT", f"{router}/{action}", {"router": {"routes": odd}}
    yield "PUT", f"{router}/update_external_gateways", {"router": {"external_gateways": odd}}
    yield "PUT", router, {"router": {"external_gateway_info": odd, "routes": odd}}
    yield "PUT", f"/subnets/{path.subnet}", {"subnet": {"host_routes": odd}}
    yield "PUT", f"/networks/{path.network}", {"network": {"qos_policy_id": odd}}
    yield "PUT", f"/floatingips/{path.vip_floating}", {"floatingip": {"port_id": odd}}
    yield "PUT", f"/address-groups/{path.addresses}/remove_addresses", {"addresses": odd}
    yield "PUT", f"{path.forwardings}/{path.forwarding}", {"port_forwarding": {"protocol": odd}}
    if isinstance(odd, str) and odd.isprintable() and odd.strip():
        yield "PUT", f"/routers/{odd}/remove_router_interface", {"subnet_id": path.subnet}
        yield "PUT", f"/address-groups/{odd}/remove_addresses", {"addresses": ["192.0.2.0/24"]}


@pytest.fixture(scope="module")
def setting(cloud, alice, admin, service):
    path = Path(alice, admin, service)
    trunk = alice.create("trunk", port_id=path.port)["id"]
    server = path.lock_without_nova()
    with cloud.extra_api("stock-twin", "neutron", config.STOCK_NEUTRON) as url:
        yield path, trunk, admin.through(neutron_url=url)
    ok(service.neutron.delete(f"/port-locks/{server}"))


@pytest.mark.long
def test_a_guard_turns_no_4xx_into_a_500(setting, admin, neutron):
    path, trunk, stock = setting

    @hypothesis.settings(
        max_examples=12, phases=[hypothesis.Phase.explicit, hypothesis.Phase.generate]
    )
    @hypothesis.given(ODD)
    @hypothesis.example("\ud800")
    @hypothesis.example("🔒")
    def check(odd):
        for method, url, body in requests(path, trunk, odd):
            if admin.neutron.request(url, method, json=body).status_code >= 500:
                on_stock = stock.neutron.request(url, method, json=body)
                assert on_stock.status_code >= 500, (method, url, body)

    with neutron.options(in_use_protection="enforce"):
        check()
