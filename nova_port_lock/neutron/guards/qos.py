"""A locked port holds the rules of its own project's QoS policies that limit its traffic.

A policy follows the resources that it is attached to: no client can tag a policy.
"""

from __future__ import annotations

from typing import Any

from neutron_lib.plugins import constants, directory

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.guards import floating_ips, networks, routers, updates
from nova_port_lock.neutron.guards.path import PORT, Link
from nova_port_lock.neutron.guards.refusals import Guard, Refusal, Resource
from nova_port_lock.neutron.rules import Settings
from nova_port_lock.patching import Call, Target


def _policy_of(link: Link, attached: Any) -> Link:
    """`attached` is the column that names the link's resource in a table of attachments."""
    policies = upstream.qos_policies
    return link.to(
        "qos_policy",
        policies.c.id,
        attached == link.id,
        attached.table.c.policy_id == policies.c.id,
        policies.c.project_id == link.tagged.c.project_id,
        shared=True,
    )


_POLICIES = (
    _policy_of(Link("port", PORT.c.id, "port", PORT, []), upstream.qos_of_ports.c.port_id),
    _policy_of(networks.NETWORK, upstream.qos_of_networks.c.network_id),
    _policy_of(routers.ROUTER, upstream.qos_of_gateways.c.router_id),
    *(
        _policy_of(link, upstream.qos_of_floating_ips.c.fip_id)
        for link in floating_ips.FLOATING_IPS
    ),
)


def _update_rule(call: Call, settings: Settings) -> Refusal | None:
    plugin, kind = directory.get_plugin(constants.QOS), call["rule_cls"]
    return updates.if_held_and_changed(
        call["context"],
        Resource("qos_policy", call["policy_id"]),
        _POLICIES,
        call["rule_data"][f"{kind.rule_type}_rule"],
        (),
        lambda context, policy_id: plugin.get_policy_rule(
            context, kind, call["rule_id"], policy_id
        ),
    )


PATH_GUARDS: dict[Target, Guard] = {upstream.UPDATE_QOS_RULE: _update_rule}
