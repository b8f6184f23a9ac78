"""Each resource type of the OpenStack provider, from 1.31 to 3.4, and the steps of its changes.

The steps are its updates and deletes, and the creates that can change something else. It also
sets tags and makes new resources, which no lock refuses.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from nova_port_lock.osc.plan import steps
from nova_port_lock.osc.plan.cloud import Cloud
from nova_port_lock.osc.plan.reading import CannotTell, Change, Values, text
from nova_port_lock.osc.plan.steps import Request, Steps
from nova_port_lock.osc.plan.values import changed

_Part = Callable[[Change, Cloud], Steps]
# By the plan's action.
_Type = Mapping[str, Sequence[_Part]]


def _resource(
    key: str,
    path: str,
    copied: str = "",
    others: Callable[[Change], Values] = lambda change: {},
    create: Sequence[_Part] = (),
    update: Sequence[_Part] = (),
) -> _Type:
    """One of Neutron's. An update sends those of the attributes in `copied` that change."""

    def path_of(change: Change) -> str:
        # A QoS rule's id starts with its policy's.
        return re.sub(r"{(\w+)}", lambda name: text(change.before, name[1]).split("/")[-1], path)

    def put(change: Change, cloud: Cloud) -> Steps:
        if body := {**changed(change, *copied.split()), **others(change)}:
            yield Request("PUT", path_of(change), {key: body})

    def delete(change: Change, cloud: Cloud) -> Steps:
        yield Request("DELETE", path_of(change))

    return {"create": create, "update": [put, *update], "delete": [delete]}


def _qos_rule(kind: str, copied: str) -> _Type:
    return _resource(f"{kind}_rule", f"/qos/policies/{{qos_policy_id}}/{kind}_rules/{{id}}", copied)


def _route(kind: str) -> _Type:
    return {
        "create": [partial(steps.add_route, kind)],
        "delete": [partial(steps.remove_route, kind)],
    }


def _made_by(service: str, *actions: str) -> _Type:
    def hidden(change: Change, cloud: Cloud) -> Steps:
        raise CannotTell(f"{service} makes the requests for it, and the plan doesn't show them.")

    return dict.fromkeys(actions, [hidden])


_GROUP = "security_group", "/security-groups/{id}"
_FLOATING_IP = "floatingip", "/floatingips/{id}"

# The types that can touch what a lock holds.
GUARDED: dict[str, _Type] = {
    "networking_network_v2": _resource(
        "network",
        "/networks/{id}",
        "name description admin_state_up shared port_security_enabled mtu dns_domain"
        " qos_policy_id segments",
        lambda change: changed(change, external="router:external"),
    ),
    "networking_segment_v2": _resource(
        "segment", "/segments/{id}", "name description segmentation_id"
    ),
    "networking_subnet_v2": _resource(
        "subnet",
        "/subnets/{id}",
        "name description enable_dhcp dns_nameservers host_routes service_types segment_id"
        " dns_publish_fixed_ip",
        steps.subnet_attributes,
    ),
    "networking_subnet_route_v2": _route("subnet"),
    "networking_port_v2": _resource(
        "port",
        "/ports/{id}",
        "name description admin_state_up device_id device_owner allowed_address_pairs"
        " port_security_enabled dns_name qos_policy_id",
        steps.port_attributes,
        create=[steps.create_port],
    ),
    "networking_port_secgroup_associate_v2": {
        "create": [steps.add_groups],
        "update": [steps.swap_groups],
        "delete": [steps.remove_groups],
    },
    "networking_trunk_v2": _resource(
        "trunk",
        "/trunks/{id}",
        "name description admin_state_up",
        create=[steps.create_trunk],
        update=[steps.swap_subports],
    ),
    "networking_router_v2": _resource(
        "router", "/routers/{id}", "name description admin_state_up", steps.router_attributes
    ),
    "networking_router_interface_v2": {
        "create": [steps.add_interface],
        "delete": [steps.remove_interface],
    },
    "networking_router_route_v2": _route("router"),
    "networking_router_routes_v2": {
        "create": [steps.add_routes],
        "update": [steps.swap_routes],
        "delete": [steps.remove_routes],
    },
    "networking_floatingip_v2": _resource(
        *_FLOATING_IP, "description", steps.floating_ip_attributes
    ),
    "networking_floatingip_associate_v2": {
        "create": [steps.associate],
        "update": _resource(*_FLOATING_IP, others=steps.floating_ip_attributes)["update"],
        "delete": [steps.disassociate],
    },
    "networking_portforwarding_v2": _resource(
        "port_forwarding",
        "/floatingips/{floatingip_id}/port_forwardings/{id}",
        "description protocol external_port internal_port internal_port_id",
    ),
    "networking_secgroup_v2": _resource(*_GROUP, "name description stateful"),
    "networking_secgroup_rule_v2": _resource("security_group_rule", "/security-group-rules/{id}"),
    "networking_address_group_v2": _resource(
        "address_group", "/address-groups/{id}", "name description", update=[steps.swap_addresses]
    ),
    "networking_qos_bandwidth_limit_rule_v2": _qos_rule(
        "bandwidth_limit", "max_kbps max_burst_kbps direction"
    ),
    "networking_qos_dscp_marking_rule_v2": _qos_rule("dscp_marking", "dscp_mark"),
    "networking_qos_minimum_bandwidth_rule_v2": _qos_rule(
        "minimum_bandwidth", "min_kbps direction"
    ),
    "fw_group_v2": {
        **_resource(
            "firewall_group",
            "/fwaas/firewall_groups/{id}",
            "admin_state_up ports ingress_firewall_policy_id egress_firewall_policy_id",
            create=[steps.create_firewall_group],
        ),
        "delete": [steps.empty_firewall_group],
    },
    "fw_policy_v2": _resource(
        "firewall_policy",
        "/fwaas/firewall_policies/{id}",
        others=lambda change: changed(change, rules="firewall_rules"),
    ),
    "fw_rule_v2": {
        **_resource("firewall_rule", "/fwaas/firewall_rules/{id}", others=steps.rule_attributes),
        "delete": [steps.remove_from_policies],
    },
    "compute_instance_v2": {
        "create": [steps.create_server],
        "update": [steps.update_server],
        "delete": [steps.delete_server],
    },
    "compute_interface_attach_v2": {"create": [steps.attach], "delete": [steps.detach]},
    "compute_volume_attach_v2": {"create": [steps.attach], "delete": [steps.detach]},
    "compute_floatingip_v2": _resource(*_FLOATING_IP),
    "compute_floatingip_associate_v2": {
        "create": [steps.associate_through_nova],
        "delete": [steps.disassociate],
    },
    "compute_secgroup_v2": _resource(*_GROUP, update=[steps.delete_rules]),
    **{f"blockstorage_volume_v{n}": {"delete": [steps.detach_volume]} for n in (1, 2, 3)},
    "lb_loadbalancer_v2": {"delete": [steps.delete_vip]},
    # A new stack can take over a floating IP, or add a route.
    "orchestration_stack_v1": _made_by("Heat", "create", "update", "delete"),
    "containerinfra_cluster_v1": _made_by("Magnum", "update", "delete"),
    "containerinfra_nodegroup_v1": _made_by("Magnum", "update", "delete"),
    "db_instance_v1": _made_by("Trove", "delete"),
}

# The others. A later type is in neither list, whatever its family, and so is not checked.
_UNGUARDED = """
    bgpvpn_network_associate_v2 bgpvpn_port_associate_v2 bgpvpn_router_associate_v2 bgpvpn_v2
    blockstorage_qos_association_v3 blockstorage_qos_v3 blockstorage_quotaset_v2
    blockstorage_quotaset_v3 blockstorage_volume_attach_v2 blockstorage_volume_attach_v3
    blockstorage_volume_type_access_v3 blockstorage_volume_type_v3
    compute_aggregate_v2 compute_flavor_access_v2 compute_flavor_v2 compute_keypair_v2
    compute_quotaset_v2 compute_servergroup_v2
    containerinfra_clustertemplate_v1 db_configuration_v1 db_database_v1 db_user_v1
    dns_quota_v2 dns_recordset_v2 dns_transfer_accept_v2 dns_transfer_request_v2
    dns_zone_share_v2 dns_zone_v2
    fw_firewall_v1 fw_policy_v1 fw_rule_v1
    identity_application_credential_v3 identity_ec2_credential_v3 identity_endpoint_v3
    identity_group_v3 identity_inherit_role_assignment_v3 identity_limit_v3 identity_project_v3
    identity_registered_limit_v3 identity_role_assignment_v3 identity_role_v3 identity_service_v3
    identity_user_membership_v3 identity_user_v3
    images_image_access_accept_v2 images_image_access_v2 images_image_v2
    keymanager_container_v1 keymanager_order_v1 keymanager_secret_v1
    lb_flavor_v2 lb_flavorprofile_v2 lb_l7policy_v2 lb_l7rule_v2 lb_listener_v2 lb_member_v1
    lb_member_v2 lb_members_v2 lb_monitor_v1 lb_monitor_v2 lb_pool_v1 lb_pool_v2 lb_quota_v2
    lb_vip_v1
    networking_addressscope_v2 networking_bgp_peer_v2 networking_bgp_speaker_v2
    networking_qos_policy_v2 networking_quota_v2 networking_rbac_policy_v2 networking_subnetpool_v2
    objectstorage_account_v1 objectstorage_container_v1 objectstorage_object_v1
    objectstorage_tempurl_v1
    sharedfilesystem_securityservice_v2 sharedfilesystem_share_access_v2 sharedfilesystem_share_v2
    sharedfilesystem_sharenetwork_v2
    taas_tap_mirror_v2 workflow_cron_trigger_v2
    vpnaas_endpoint_group_v2 vpnaas_ike_policy_v2 vpnaas_ipsec_policy_v2 vpnaas_service_v2
    vpnaas_site_connection_v2
"""
TYPES: dict[str, _Type] = {**dict.fromkeys(_UNGUARDED.split(), {}), **GUARDED}


def steps_of(change: Change, cloud: Cloud) -> Steps:
    """Raises CannotTell."""
    if change.type not in TYPES:
        raise CannotTell("This command doesn't know its type. A newer nova-port-lock may.")
    for action in change.actions:
        if action not in ("create", "update", "delete"):
            raise CannotTell("This command doesn't know that action. A newer nova-port-lock may.")
        for part in TYPES[change.type].get(action, ()):
            cloud.require_region(change.after if action == "create" else change.before)
            try:
                yield from part(change, cloud)
            except (KeyError, TypeError, ValueError):
                raise CannotTell("Its values don't have the shape that its type has.") from None
