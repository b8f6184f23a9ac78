"""A request for each claim of the census: that a route is held, or can release an address."""

from tests.functional.census.estate import (
    DB,
    OUTSIDE,
    QOS_RULES,
    SUBPORT,
    WAY_BACK,
    WAY_OUT,
)
from tests.packets.support.calls import Call, action, create, delete, update

_DETOUR = {"destination": "192.0.2.0/24", "nexthop": DB}
_FORWARDING = "/floatingips/{forwarder}/port_forwardings/{forwarding}"
_HELPER = "/routers/{inner}/conntrack_helpers/{helper}"
_VIP_AS_SUBPORT = [{**SUBPORT, "port_id": "{vip}"}]
_ELSEWHERE = {"network_id": "{elsewhere}"}
_NEW_ADDRESS = [{"ip_address": "172.28.0.250"}]


def gateways(router, verb, *entries):
    body = {"external_gateways": [*entries]}
    return action(f"/routers/{router}/{verb}_external_gateways", router=body)


def on_server(name, server="{server}", /, **arguments):
    return Call("POST", f"/servers/{server}/action", {name: arguments})


def _qos_updates():
    for collection, (kind, field, value) in QOS_RULES.items():
        change = {field: value * 2}
        prefix = "" if kind == "packet_rate_limit_rule" else "/qos"
        yield Call("PUT", f"{prefix}/policies/{{policy}}/{collection}/{{{kind}}}", {kind: change})
        if prefix:
            path = f"/qos/alias-{kind.replace('_', '-')}s/{{{kind}}}"
            yield Call("PUT", path, {f"alias_{kind}": change})


# An admin sends these, whom Neutron's policy never stops first.
HELD = [
    create(
        "/ports",
        network_id="{side}",
        project_id="{alice}",
        device_id="{server}",
        device_owner="compute:nova",
    ),
    update("/ports/{web}", admin_state_up=False),
    update("/ports/{border_transit[port_id]}", admin_state_up=False),
    update("/ports/{inner_back[port_id]}", **{"binding:host_id": "elsewhere"}),
    delete("/ports/{db}"),
    delete("/ports/{vip}"),
    create("/trunks", port_id="{web}"),
    create("/trunks", port_id="{spare_port}", sub_ports=_VIP_AS_SUBPORT),
    update("/trunks/{trunk}", admin_state_up=False),
    delete("/trunks/{trunk}"),
    action("/trunks/{spare_trunk}/add_subports", sub_ports=_VIP_AS_SUBPORT),
    action("/trunks/{trunk}/remove_subports", sub_ports=[SUBPORT]),
    update("/networks/{transit}", admin_state_up=False),
    update("/subnets/{back_v4}", enable_dhcp=False),
    delete("/subnets/{front_v6}"),
    update("/routers/{border}", external_gateway_info={}),
    action("/routers/{inner}/add_extraroutes", router={"routes": [_DETOUR]}),
    action("/routers/{inner}/remove_extraroutes", router={"routes": [WAY_OUT]}),
    action("/routers/{border}/remove_extraroutes", router={"routes": [WAY_BACK]}),
    action("/routers/{spare_router}/add_router_interface", port_id="{vip}"),
    action("/routers/{inner}/remove_router_interface", subnet_id="{back_v4}"),
    delete("/auto-allocated-topology/{alice}"),
    update("/floatingips/{web_ip}", port_id=None),
    delete("/floatingips/{vip_ip}"),
    update(_FORWARDING, internal_port=23),
    delete(_FORWARDING),
    delete("/security-group-rules/{ssh}"),
    action("/address-groups/{office}/remove_addresses", addresses=["192.0.2.0/25"]),
    *_qos_updates(),
    on_server("addSecurityGroup", name="{named_group}"),
    on_server("removeSecurityGroup", name="{group}"),
    on_server("addFixedIp", networkId="{back}"),
    on_server("removeFixedIp", address=DB),
    on_server("addFloatingIp", address="{spare_ip[floating_ip_address]}"),
    on_server("removeFloatingIp", address="{web_ip[floating_ip_address]}"),
    delete("/os-floating-ips/{web_ip}"),
    delete("/os-security-group-rules/{ssh}"),
]
HELD_ON_OVN = [
    gateways("{border}", "add", _ELSEWHERE),
    gateways("{border}", "update", _ELSEWHERE),
    gateways("{border}", "remove", OUTSIDE),
    create("/fwaas/firewall_groups", project_id="{alice}", ports=["{border_transit[port_id]}"]),
    update("/fwaas/firewall_groups/{firewall}", ports=[]),
    update("/fwaas/firewall_policies/{filters}", firewall_rules=["{let_in}", "{keep_out}"]),
    action("/fwaas/firewall_policies/{filters}/insert_rule", firewall_rule_id="{spare_denial}"),
    action("/fwaas/firewall_policies/{filters}/remove_rule", firewall_rule_id="{let_in}"),
    update("/fwaas/firewall_rules/{let_in}", enabled=False),
]
HELD_WITH_AGENTS = [update(_HELPER, port=70), delete(_HELPER)]
# The answer is Neutron's own, as on a release that looks before it acts.
ROUTER_DELETE = delete("/routers/{border}")
# By default only a service may send these.
BINDINGS = [
    create("/ports/{web}/bindings", host="elsewhere"),
    update("/ports/{web}/bindings/{host}", profile={"a": 1}),
    Call("PUT", "/ports/{web}/bindings/{standby}/activate"),
    delete("/ports/{web}/bindings/{host}"),
]
# Another server's, and they answer before the work is done.
BOOT = Call("POST", "/servers")
ATTACH = Call(
    "POST", "/servers/{other}/os-interface", {"interfaceAttachment": {"port_id": "{vip}"}}
)

_KEPT_ROUTER = "/routers/{kept_router}"
# Each is a list of steps, for some first make a port an ordinary one.
RELEASING = [
    [update("/ports/{kept_port}", fixed_ips=[])],
    [update("/ports/{kept_port}", fixed_ips=[{"ip_address": "172.29.4.99"}])],
    [update("/ports/{kept_slaac}", mac_address="fa:16:3e:29:00:01")],
    [update("/ports/{kept_gateway}", fixed_ips=_NEW_ADDRESS)],
    [update("/ports/{kept_ip_port}", fixed_ips=[{"ip_address": "172.28.1.250"}])],
    [delete("/ports/{kept_port}")],
    [delete("/subnets/{barn_v6}")],
    [delete("/subnets/{loft_v4}")],
    [delete("/networks/{loft}")],
    [delete("/networks/{elsewhere}")],
    [delete("/segments/{loft_segment}")],
    [update(_KEPT_ROUTER, external_gateway_info={})],
    [update(_KEPT_ROUTER, external_gateway_info=_ELSEWHERE)],
    [update(_KEPT_ROUTER, external_gateway_info={**OUTSIDE, "external_fixed_ips": _NEW_ADDRESS})],
    [delete(_KEPT_ROUTER)],
    [action("/routers/{shed_router}/remove_router_interface", port_id="{kept_interface}")],
    [action("/routers/{shed_router}/remove_router_interface", subnet_id="{porch_v4}")],
    [delete("/auto-allocated-topology/{bob}")],
    [delete("/floatingips/{kept_ip}")],
    [delete("/local-ips/{local_ip}")],
    [delete("/os-floating-ips/{kept_ip}")],
]
RELEASING_WITH_AGENTS = [
    [update("/ports/{kept_ip_port}", device_owner=""), delete("/ports/{kept_ip_port}")],
]
RELEASING_ON_OVN = [
    [gateways("{kept_router}", "update", _ELSEWHERE)],
    [gateways("{kept_router}", "update")],
    [gateways("{kept_router}", "remove", OUTSIDE)],
]
# On a server that isn't locked, whose port Nova made. Nova answers before the work is done.
RELEASING_BY_A_SERVER = {
    "removeFixedIp": on_server("removeFixedIp", "{other}", address="{other_address}"),
    "detach": delete("/servers/{other}/os-interface/{other_port}"),
    "delete": delete("/servers/{other}"),
    "forceDelete": Call("POST", "/servers/{other}/action", {"forceDelete": None}),
}
