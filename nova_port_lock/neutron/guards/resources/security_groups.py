"""A locked port holds the rules of its security groups, and what those rules name."""

from __future__ import annotations

from collections.abc import Iterator

import sqlalchemy as sa

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.db.reads import Column, Condition
from nova_port_lock.neutron.guards import updates
from nova_port_lock.neutron.guards.declaration import GuardedMethod, ProtectedType
from nova_port_lock.neutron.guards.findings import Finding, Resource
from nova_port_lock.neutron.guards.links import PORT, Link
from nova_port_lock.neutron.guards.request import Request
from nova_port_lock.neutron.upstream import Getter

_groups, _rules = upstream.security_groups, upstream.security_group_rules
_members, _named = upstream.security_group_members, _groups.alias("named")

_GROUP = Link.of(
    "security_group",
    _groups,
    _members.c.port_id == PORT.c.id,
    _members.c.security_group_id == _groups.c.id,
)
_RULE = _GROUP.to("security_group_rule", _rules.c.id, _rules.c.security_group_id == _groups.c.id)


def _named_in_a_rule(
    type_: str, table: sa.FromClause, column: Column, *conditions: Condition
) -> Link:
    # Not a join: that would have a row for each port and each rule.
    pairs = sa.select(_rules.c.security_group_id, column)
    named = sa.tuple_(_groups.c.id, table.c.id).in_(pairs)
    return _GROUP.to(type_, table.c.id, named, *conditions, shared=table)


# Not held: Neutron deletes only a group with no port, and a rule that names one admits nobody.
_NAMED_GROUP = _named_in_a_rule(
    "security_group", _named, _rules.c.remote_group_id, _named.c.id != _groups.c.id
)
_ADDRESS_GROUP = _named_in_a_rule(
    "address_group", upstream.address_groups, _rules.c.remote_address_group_id
)


def _delete_rule(request: Request) -> Iterator[Finding]:
    return updates.if_held(request, Resource("security_group_rule", request["sgrid"]), (_RULE,))


def _remove_addresses(request: Request) -> Iterator[Finding]:
    if request["addresses"] != {"addresses": []}:
        group = Resource("address_group", request["address_group_id"])
        consequence = "its addresses can't be removed"
        yield from updates.if_held(request, group, (_ADDRESS_GROUP,), ["addresses"], consequence)


GROUPS = ProtectedType(
    "security_group",
    extension="security-group",
    path=(_GROUP,),
    depended_on=(_NAMED_GROUP,),
    methods=(GuardedMethod(upstream.DELETE_GROUP),),
)
RULES = ProtectedType(
    "security_group_rule",
    extension="security-group",
    also_held=(_RULE,),
    methods=(GuardedMethod(upstream.DELETE_RULE, path=_delete_rule),),
)
ADDRESS_GROUPS = ProtectedType(
    "address_group",
    getter=Getter("get_address_group"),
    extension="address-group",
    path=(_ADDRESS_GROUP,),
    other_attributes=("addresses",),
    methods=(GuardedMethod(upstream.REMOVE_ADDRESSES, path=_remove_addresses),),
)
