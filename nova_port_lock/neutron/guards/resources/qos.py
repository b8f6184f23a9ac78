"""A locked port holds the rules of its own project's QoS policies that limit its traffic.

A policy follows the resources that it is attached to: no client can tag a policy.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

import sqlalchemy as sa
from neutron_lib.plugins import constants, directory

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.guards import updates
from nova_port_lock.neutron.guards.declaration import GuardedMethod, Operation, ProtectedType
from nova_port_lock.neutron.guards.findings import Finding, Resource
from nova_port_lock.neutron.guards.links import Link
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.guards.resources import floating_ips, locked_ports, networks, routing
from nova_port_lock.neutron.upstream import Body, Getter

_get_rule = Getter("get_policy_rule", constants.QOS)
_policies = upstream.qos_policies


def _policies_of(links: tuple[Link, ...], attached: sa.Column[str]) -> Iterator[Link]:
    """`attached` is the column that names the links' resource in a table of attachments."""
    for link in links:
        conditions = attached == link.id, attached.table.c.policy_id == _policies.c.id
        yield link.to("qos_policy", _policies.c.id, *conditions, shared=_policies)


_HELD = (
    *_policies_of((locked_ports.LOCKED_PORT,), upstream.qos_of_ports.c.port_id),
    *_policies_of(networks.HELD, upstream.qos_of_networks.c.network_id),
    *_policies_of(routing.ROUTERS, upstream.qos_of_gateways.c.router_id),
    *_policies_of(floating_ips.HELD, upstream.qos_of_floating_ips.c.fip_id),
)


def _update_rule(request: Request) -> Iterator[Finding]:
    policy, kind = Resource("qos_policy", request["policy_id"]), request["rule_cls"]
    update = request["rule_data"][f"{kind.rule_type}_rule"]
    rule = kind, request["rule_id"], policy.id
    return updates.if_held_and_changed(request, policy, _HELD, update, (), _get_rule, *rule)


def _as_rule_update(operation: Operation) -> Body | None:
    """The plugin has one method for the rules of every type, by their policy or by an alias."""
    match = re.fullmatch(r"update_(?:policy_|(alias_))(\w+)_rule", operation.handler)
    if not match:
        return None
    key, sent_key = f"{match[2]}_rule", f"{match[1] or ''}{match[2]}_rule"
    return {
        "rule_cls": directory.get_plugin(constants.QOS).rule_objects[match[2]],
        "rule_id": operation.current["id"],
        "policy_id": operation.current["qos_policy_id"],
        "rule_data": {key: operation.keywords[sent_key][sent_key]},
    }


POLICIES = ProtectedType(
    "qos_policy",
    also_held=_HELD,
    depended_on=tuple(_policies_of(networks.EXTERNAL, upstream.qos_of_networks.c.network_id)),
    collections=r"(.*_limit|dscp_marking|minimum_.*)_rules",
    methods=(GuardedMethod(upstream.UPDATE_QOS_RULE, path=_update_rule, indirect=_as_rule_update),),
)
