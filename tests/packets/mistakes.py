"""The requests that a lock refuses."""

from tests.packets import firewalls
from tests.packets.support import layout
from tests.packets.support.calls import action, create, delete, update
from tests.packets.support.cases import (
    GATEWAY,
    RESTORE_GATEWAY,
    Case,
    again,
    own_port,
    remove_interface,
)
from tests.support.waiting import eventually

_BACK, _SUBNET, _INNER = "/networks/{back}", "/subnets/{back_v4}", "/routers/{inner}"
_INTERFACE, _OWN = "/ports/{inner_back[port_id]}", "/ports/{own}"
_GATEWAY_PORT = (own_port("{inner}", "router_gateway"),)
_METADATA_PORT = (own_port("{back}", "distributed"),)
_SERVERS = "/security-groups/{servers}"
_FORWARDING = "/floatingips/{app_ip}/port_forwardings/{forwarding}"
_WEB_IP, _VIP_IP = "/floatingips/{web_ip}", "/floatingips/{vip_ip}"
_DETOUR = {"destination": "192.0.2.0/24", "nexthop": layout.PEER}
_THE_GATEWAY = {"network_id": "{public}", "external_fixed_ips": [{"ip_address": GATEWAY}]}
_CLEAR_GATEWAY = update(_INNER, external_gateway_info={})
_NEW_ADDRESS = [{"ip_address": "203.0.113.254"}]
_ALL_OF_DB = "dhcp dns ipv6 neighbour route routed snat"
_ROUTED_IPV4 = "dns route routed snat"


def _gateways(verb, *gateways):
    return action(f"{_INNER}/{verb}_external_gateways", router={"external_gateways": [*gateways]})


def _routes(verb, route):
    return action(f"{_INNER}/{verb}_extraroutes", router={"routes": [route]})


def _reattach_db(project):
    server = project.servers["db"]
    eventually(lambda: not project.owner.show(server)["addresses"])
    project.as_owner(layout.PARTS["db"])
    project.owner.attach(server, port_id=project.names["db"]["id"])
    project.plug("db")


NETWORKS = [
    Case("Disable the network", update(_BACK, admin_state_up=False)),
    Case("Lower the network's MTU", update(_BACK, mtu=1280), tag=_BACK),
    Case(
        "Give the network a slow QoS policy",
        update(_BACK, qos_policy_id="{slow}"),
        "bulk-snat",
        tag=_BACK,
    ),
    Case(
        "Give a subport's subnet a host route",
        update(
            "/subnets/{pods_v4}",
            host_routes=[{"destination": layout.SIDE, "nexthop": "198.51.100.190"}],
        ),
        "subport",
    ),
    Case(
        "Turn the subnet's DHCP off",
        update(_SUBNET, enable_dhcp=False),
        "dhcp",
        tag=_SUBNET,
        brief=True,
    ),
    Case(
        "Change the subnet's name servers", update(_SUBNET, dns_nameservers=["192.0.2.99"]), "dns"
    ),
    Case(
        "Give the subnet a host route",
        update(_SUBNET, host_routes=[{**_DETOUR, "nexthop": "198.51.100.99"}]),
        "dns snat",
    ),
]

ROUTERS = [
    Case(
        "Remove the interface, by subnet",
        remove_interface("{inner}", subnet_id="{back_v4}"),
        _ROUTED_IPV4,
        undo=again("inner_back"),
        tag=_INNER,
        brief=True,
    ),
    Case(
        "Remove the interface, by port",
        remove_interface("{inner}", port_id="{inner_back[port_id]}"),
        _ROUTED_IPV4,
        undo=again("inner_back"),
    ),
    Case(
        "Remove the IPv6 interface",
        remove_interface("{inner}", subnet_id="{back_v6}"),
        "ipv6",
        undo=again("inner_back_v6"),
    ),
    Case(
        "Remove the interface of a subport's subnet",
        remove_interface("{inner}", subnet_id="{pods_v4}"),
        "subport",
        undo=again("inner_pods"),
    ),
    Case(
        "Disable the router",
        update(_INNER, admin_state_up=False),
        "dns ipv6 route routed snat subport",
    ),
    Case(
        "Disable the floating IP's router",
        update("/routers/{edge}", admin_state_up=False),
        "floating forwarding vip",
    ),
    Case(
        "Clear the gateway",
        _CLEAR_GATEWAY,
        "dns snat",
        undo=RESTORE_GATEWAY,
        brief=True,
    ),
    Case(
        "Move the gateway to another network",
        update(_INNER, external_gateway_info={"network_id": "{elsewhere}"}),
        "dns routed snat subport",
        undo=RESTORE_GATEWAY,
    ),
    Case(
        "Readdress the gateway",
        update(_INNER, external_gateway_info={**_THE_GATEWAY, "external_fixed_ips": _NEW_ADDRESS}),
        "snat",
        by="admin",
        undo=RESTORE_GATEWAY,
    ),
    Case(
        "Turn SNAT off",
        update(_INNER, external_gateway_info={"network_id": "{public}", "enable_snat": False}),
        "dns snat",
        by="admin",
        undo=RESTORE_GATEWAY,
    ),
    Case(
        "Give the gateway a slow QoS policy",
        update(_INNER, external_gateway_info={"network_id": "{public}", "qos_policy_id": "{slow}"}),
        "bulk-snat",
        undo=(
            update(_INNER, external_gateway_info={"network_id": "{public}", "qos_policy_id": None}),
        ),
    ),
    Case(
        "Remove the gateway with remove_external_gateways",
        _gateways("remove", {"network_id": "{public}"}),
        "dns snat",
        undo=RESTORE_GATEWAY,
    ),
    Case(
        "Turn SNAT off with update_external_gateways",
        _gateways("update", {**_THE_GATEWAY, "enable_snat": False}),
        "dns snat",
        by="admin",
        undo=RESTORE_GATEWAY,
    ),
    Case(
        "Move the gateway with update_external_gateways",
        _gateways("update", {"network_id": "{elsewhere}"}),
        "dns routed snat subport",
        undo=RESTORE_GATEWAY,
    ),
    Case(
        "Add a second gateway",
        _gateways("add", {"network_id": "{elsewhere}"}),
        "routed subport",
        undo=(_gateways("remove", {"network_id": "{elsewhere}"}),),
        may_stop="dns snat",
    ),
    Case(
        "Turn on BFD for the default route",
        update(_INNER, enable_default_route_bfd=True),
        "dns snat",
        by="admin",
    ),
    Case("Clear the routes", update(_INNER, routes=[]), "route"),
    Case("Add a route", update(_INNER, routes=[layout.ROUTE, _DETOUR]), "dns snat"),
    Case(
        "Add a route with add_extraroutes",
        _routes("add", _DETOUR),
        "dns snat",
        undo=(_routes("remove", _DETOUR),),
    ),
    Case(
        "Remove a route with remove_extraroutes",
        _routes("remove", layout.ROUTE),
        "route",
        undo=again("route"),
    ),
]

_BORDER = "/routers/{border}"
BEYOND_THE_FIRST_ROUTER = [
    Case("Disable the transit network", update("/networks/{transit}", admin_state_up=False)),
    Case(
        "Disable the first router's transit port",
        update("/ports/{core_port}", admin_state_up=False),
        "transit",
    ),
    Case(
        "Disable the second router's transit port",
        update("/ports/{border_transit[port_id]}", admin_state_up=False),
        "transit",
    ),
    Case("Disable the second router", update(_BORDER, admin_state_up=False), "transit"),
    Case(
        "Clear the second router's routes",
        update(_BORDER, routes=[]),
        "transit",
        tag=_BORDER,
        brief=True,
    ),
    Case(
        "Clear the second router's gateway",
        update(_BORDER, external_gateway_info={}),
        "transit",
        undo=(update(_BORDER, external_gateway_info={"network_id": "{public}"}).named("border"),),
    ),
]

NEUTRONS_PORTS = [
    Case(
        "Disable the interface port",
        update(_INTERFACE, admin_state_up=False),
        _ROUTED_IPV4,
        tag=_INNER,
        brief=True,
    ),
    Case(
        "Readdress the interface port",
        update(_INTERFACE, fixed_ips=[{"ip_address": "198.51.100.99"}]),
        _ROUTED_IPV4,
    ),
    Case("Clear the interface port's owner", update(_INTERFACE, device_owner=""), _ROUTED_IPV4),
    Case("Give the interface port a slow QoS policy", update(_INTERFACE, qos_policy_id="{slow}")),
    Case(
        "Turn on the interface port's port security", update(_INTERFACE, port_security_enabled=True)
    ),
    Case(
        "Give the interface port a host",
        update(_INTERFACE, **{"binding:host_id": "elsewhere"}),
        by="admin",
    ),
    Case(
        "Disable the gateway port",
        update(_OWN, admin_state_up=False),
        "dns snat",
        by="admin",
        first=_GATEWAY_PORT,
    ),
    Case(
        "Readdress the gateway port",
        update(_OWN, fixed_ips=_NEW_ADDRESS),
        by="admin",
        first=_GATEWAY_PORT,
    ),
    Case(
        "Clear the gateway port's owner",
        update(_OWN, device_owner=""),
        "dns snat",
        by="admin",
        first=_GATEWAY_PORT,
        undo=(
            update(_OWN, device_owner="network:router_gateway"),
            _CLEAR_GATEWAY,
            *RESTORE_GATEWAY,
        ),
    ),
    Case("Disable the metadata port", update(_OWN, admin_state_up=False), first=_METADATA_PORT),
    Case(
        "Readdress the metadata port",
        update(_OWN, fixed_ips=[{"ip_address": "198.51.100.99"}]),
        first=_METADATA_PORT,
    ),
    Case("Clear the metadata port's owner", update(_OWN, device_owner=""), first=_METADATA_PORT),
    Case(
        "Delete the metadata port",
        delete(_OWN),
        first=_METADATA_PORT,
        undo=(
            create(
                "/ports",
                network_id="{back}",
                project_id="{project}",
                device_owner="network:distributed",
                device_id="ovnmeta-{back}",
                port_security_enabled=False,
            ),
        ),
    ),
]

SECURITY_GROUPS = [
    Case(
        "Delete the rule that admits the outside",
        delete("/security-group-rules/{from_outside}"),
        "floating forwarding vip",
        undo=again("from_outside"),
        tag=_SERVERS,
        brief=True,
    ),
    Case(
        "Delete the rule that admits a group",
        delete("/security-group-rules/{from_neighbours}"),
        "neighbour",
        undo=again("from_neighbours"),
    ),
    Case(
        "Delete the IPv6 rule",
        delete("/security-group-rules/{from_ipv6}"),
        "ipv6 ipv6-neighbour",
        undo=again("from_ipv6"),
    ),
    Case(
        "Delete the egress rule",
        delete("/security-group-rules/{egress}"),
        "dhcp dns route snat",
        undo=(
            layout.rule("{servers}", direction="egress", project_id="{project}").named("egress"),
        ),
    ),
    Case(
        "Remove addresses from an address group",
        action("/address-groups/{office}/remove_addresses", addresses=[layout.SIDE]),
        "routed subport",
        undo=(action("/address-groups/{office}/add_addresses", addresses=[layout.SIDE]),),
        tag=_SERVERS,
    ),
]

FORWARDINGS = [
    Case(
        "Delete the port forwarding",
        delete(_FORWARDING),
        "forwarding",
        undo=again("forwarding"),
        tag="/floatingips/{app_ip}",
        brief=True,
    ),
    Case(
        "Change the forwarding's external port",
        update(_FORWARDING, external_port=2223),
        "forwarding",
    ),
    Case(
        "Change the forwarding's internal port",
        update(_FORWARDING, internal_port=7001),
        "forwarding",
    ),
    Case("Change the forwarding's protocol", update(_FORWARDING, protocol="udp"), "forwarding"),
    Case(
        "Point the forwarding at another port",
        update(_FORWARDING, internal_port_id="{standby}", internal_ip_address=layout.STANDBY),
        "forwarding",
    ),
]

_REASSOCIATE_VIP = update(_VIP_IP, port_id="{vip}")
VIPS = [
    Case(
        "Delete the VIP's port",
        delete("/ports/{vip}"),
        "vip",
        undo=(*again("vip"), _REASSOCIATE_VIP),
        tag="/ports/{vip}",
        brief=True,
    ),
    Case(
        "Readdress the port of a VIP with no floating IP",
        update("/ports/{inner_vip}", fixed_ips=[{"ip_address": "198.51.100.22"}]),
    ),
    Case(
        "Give the VIP's port to a router",
        action(f"{_INNER}/add_router_interface", port_id="{vip}"),
        "vip",
        undo=(remove_interface("{inner}", port_id="{vip}"), *again("vip"), _REASSOCIATE_VIP),
    ),
    Case(
        "Make the VIP's port a subport",
        create("/trunks", port_id="{peer}", sub_ports=[{**layout.SUBPORT, "port_id": "{vip}"}]),
    ),
    Case("Disassociate the VIP's floating IP", update(_VIP_IP, port_id=None), "vip", tag=_VIP_IP),
    Case("Move the VIP's floating IP", update(_VIP_IP, port_id="{standby}"), "vip"),
    Case("Delete the VIP's floating IP", delete(_VIP_IP), "vip", undo=again("vip_ip")),
]

FLOATING_IPS = [
    Case(
        "Disable the floating IP's own port",
        update(_OWN, admin_state_up=False),
        by="admin",
        first=(own_port("{web_ip}", "floatingip"),),
    ),
    Case(
        "Give the floating IP a slow QoS policy",
        update(_WEB_IP, port_id="{web}", qos_policy_id="{slow}"),
        "bulk-floating",
        tag=_WEB_IP,
    ),
    Case(
        "Give the VIP's floating IP a slow QoS policy",
        update(_VIP_IP, port_id="{vip}", qos_policy_id="{slow}"),
        "bulk-vip",
    ),
]

QOS_RULES = [
    Case(
        "Lower a rule of the port's QoS policy",
        update(
            "/qos/policies/{fast}/bandwidth_limit_rules/{fast_rule}",
            max_kbps=64,
            max_burst_kbps=128,
        ),
        "bulk-floating bulk-vip",
        by="admin",
    ),
]

# Refused as PathLocked.
ON_THE_PATH = [
    *NETWORKS,
    *ROUTERS,
    *BEYOND_THE_FIRST_ROUTER,
    *NEUTRONS_PORTS,
    *SECURITY_GROUPS,
    *FORWARDINGS,
    *VIPS,
    *FLOATING_IPS,
    *QOS_RULES,
    *firewalls.MISTAKES,
]

_DB, _TRUNK = "/ports/{db}", "/trunks/{trunk}"
# Refused as PortLocked.
ON_THE_PORT = [
    Case("Delete the port", delete(_DB), _ALL_OF_DB, by="admin", undo=(_reattach_db,)),
    Case("Disable the port", update(_DB, admin_state_up=False), _ALL_OF_DB, brief=True),
    Case(
        "Readdress the port",
        update(_DB, fixed_ips=[{"ip_address": "198.51.100.72"}]),
        "neighbour routed",
    ),
    Case(
        "Unbind the port", update(_DB, **{"binding:host_id": "elsewhere"}), _ALL_OF_DB, by="admin"
    ),
    Case("Clear the port's device", update(_DB, device_id="", device_owner="")),
    Case("Take the port's security groups away", update(_DB, security_groups=[]), _ALL_OF_DB),
    Case("Clear the port's address pairs", update("/ports/{web}", allowed_address_pairs=[]), "vip"),
    Case("Give the port a slow QoS policy", update(_DB, qos_policy_id="{slow}"), "bulk-snat"),
    Case(
        "Give the port a DHCP option",
        update(_DB, extra_dhcp_opts=[{"opt_name": "dns-server", "opt_value": "192.0.2.99"}]),
        "dns",
        undo=(update(_DB, extra_dhcp_opts=[{"opt_name": "dns-server", "opt_value": None}]),),
    ),
    Case(
        "Delete the port's SLAAC subnet",
        delete("/subnets/{front_v6}"),
        undo=again("front_v6"),
    ),
    Case("Make the port a trunk", create("/trunks", port_id="{db}")),
    Case("Disable the trunk", update(_TRUNK, admin_state_up=False)),
    Case(
        "Remove the subport",
        action(f"{_TRUNK}/remove_subports", sub_ports=[layout.SUBPORT]),
        "subport",
        undo=(action(f"{_TRUNK}/add_subports", sub_ports=[layout.SUBPORT]),),
    ),
    Case("Delete the trunk", delete(_TRUNK), "subport", undo=again("trunk")),
    Case("Disable the subport", update("/ports/{pod}", admin_state_up=False), "subport"),
    Case(
        "Disassociate the floating IP",
        update(_WEB_IP, port_id=None),
        "floating",
        tag=_WEB_IP,
        brief=True,
    ),
    Case("Move the floating IP", update(_WEB_IP, port_id="{standby}"), "floating"),
    Case("Delete the floating IP", delete(_WEB_IP), "floating", undo=again("web_ip")),
]
