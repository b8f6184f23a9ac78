"""A locked port holds the rules of its security groups, and what those rules name."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from neutron_lib.plugins import directory

from nova_port_lock.neutron import upstream
from nova_port_lock.neutron.guards import updates
from nova_port_lock.neutron.guards.declaration import Entrance, Protected
from nova_port_lock.neutron.guards.findings import Finding, Resource
from nova_port_lock.neutron.guards.links import PORT, Link
from nova_port_lock.neutron.guards.request import Request

_groups, _rules = upstream.security_groups, upstream.security_group_rules
_members, _named = upstream.security_group_members, _groups.alias("named")

_GROUP = Link.of(
    "security_group",
    _groups,
    _members.c.port_id == PORT.c.id,
    _members.c.security_group_id == _groups.c.id,
)
_RULE = _GROUP.to("security_group_rule", _rules.c.id, _rules.c.security_group_id == _groups.c.id)


def _named_in_a_rule(type_: str, table: Any, column: Any, *conditions: Any) -> Link:
    # Not a join: that would have a row for each port and each rule.
    pairs = sa.select(_rules.c.security_group_id, column)
    named = sa.tuple_(_groups.c.id, table.c.id).in_(pairs)
    return _GROUP.to(type_, table.c.id, named, *conditions, owned=table, shared=True)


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


GROUPS = Protected(
    "security_group",
    None,
    extension="security-group",
    path=(_GROUP,),
    depended_on=(_NAMED_GROUP,),
    entrances=(Entrance(upstream.DELETE_GROUP, admits="deleting the rules that name it"),),
)
RULES = Protected(
    "security_group_rule",
    None,
    extension="security-group",
    also_held=(_RULE,),
    entrances=(Entrance(upstream.DELETE_RULE, path=_delete_rule),),
)
ADDRESS_GROUPS = Protected(
    "address_group",
    lambda context, id_: directory.get_plugin().get_address_group(context, id_),
    extension="address-group",
    path=(_ADDRESS_GROUP,),
    other_attributes=("addresses",),
    entrances=(Entrance(upstream.REMOVE_ADDRESSES, path=_remove_addresses),),
)
