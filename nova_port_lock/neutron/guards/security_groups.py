"""A locked port holds the rules of its security groups, and what those rules name."""

from __future__ import annotations

from neutron_lib.plugins import directory

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.guards import path
from nova_port_lock.neutron.guards.path import PORT, Link
from nova_port_lock.neutron.guards.refusals import Guard, Refusal, Resource
from nova_port_lock.neutron.rules import Settings
from nova_port_lock.patching import Call, Target

_groups, _rules = upstream.security_groups, upstream.security_group_rules
_members, _address_groups = upstream.security_group_members, upstream.address_groups
_named = _groups.alias("named")
_in_group = _rules.c.security_group_id == _groups.c.id

GROUP = Link(
    "security_group",
    _groups.c.id,
    "security_group",
    _groups,
    [_members.c.port_id == PORT.c.id, _members.c.security_group_id == _groups.c.id],
)
_RULE = GROUP.to("security_group_rule", _rules.c.id, _in_group)
# Deleting a group takes along the rules that name it. Neutron itself keeps a group with ports.
_NAMED_GROUP = GROUP.to(
    "security_group",
    _named.c.id,
    _in_group,
    _rules.c.remote_group_id == _named.c.id,
    _named.c.id != _groups.c.id,
    _named.c.project_id == _groups.c.project_id,
    shared=True,
)
ADDRESS_GROUP = GROUP.to(
    "address_group",
    _address_groups.c.id,
    _in_group,
    _rules.c.remote_address_group_id == _address_groups.c.id,
    _address_groups.c.project_id == _groups.c.project_id,
    shared=True,
)


def _delete_rule(call: Call, settings: Settings) -> Refusal | None:
    rule = Resource("security_group_rule", call["sgrid"])
    return path.if_held(call["context"], rule, (_RULE,), "it can't be deleted")


def _delete_group(call: Call, settings: Settings) -> Refusal | None:
    group = Resource("security_group", call["id"])
    consequence = "it can't be deleted: a rule of that server's names it"
    return path.if_held(call["context"], group, (_NAMED_GROUP,), consequence)


def _remove_addresses(call: Call, settings: Settings) -> Refusal | None:
    context, group = call["context"], Resource("address_group", call["address_group_id"])
    if call["addresses"] == {"addresses": []}:
        return None
    held = path.if_held(context, group, (ADDRESS_GROUP,), "its addresses can't be removed")
    if held:
        # Neutron may check no policy before this action: a stranger gets the 404.
        directory.get_plugin().get_address_group(context, group.id)
    return held


PATH_GUARDS: dict[Target, Guard] = {
    upstream.DELETE_RULE: _delete_rule,
    upstream.DELETE_GROUP: _delete_group,
}
ADDRESS_GROUP_GUARDS: dict[Target, Guard] = {upstream.REMOVE_ADDRESSES: _remove_addresses}
