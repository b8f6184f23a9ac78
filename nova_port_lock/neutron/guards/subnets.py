"""A locked port holds the subnets of its addresses."""

from __future__ import annotations

from neutron_lib.plugins import directory

from nova_port_lock.neutron import changes, lookup, upstream
from nova_port_lock.neutron.guards import updates
from nova_port_lock.neutron.guards.path import PORT, Link
from nova_port_lock.neutron.guards.refusals import Guard, Refusal, Resource, if_locked
from nova_port_lock.neutron.rules import Settings
from nova_port_lock.patching import Call, Target

_subnets = upstream.subnets
_address = upstream.addresses.alias("locked_address")

SUBNET = Link(
    "subnet",
    _subnets.c.id,
    "subnet",
    _subnets,
    [_address.c.port_id == PORT.c.id, _address.c.subnet_id == _subnets.c.id],
)

_HARMLESS = changes.LABELS | {"allocation_pools", "service_types", "dns_publish_fixed_ip"}


def _delete(call: Call, settings: Settings) -> Refusal | None:
    """This would change the port itself, so it needs no path mode and yields to no tag."""
    return if_locked(
        Resource("subnet", call["id"]),
        lookup.locked_port_on_automatic_subnet(call["context"], call["id"]),
        "the subnet of its address can't be deleted",
    )


def _update(call: Call, settings: Settings) -> Refusal | None:
    return updates.if_held_and_changed(
        call["context"],
        Resource("subnet", call["id"]),
        (SUBNET,),
        call["subnet"]["subnet"],
        _HARMLESS,
        directory.get_plugin().get_subnet,
    )


def _create(call: Call, settings: Settings) -> None:
    """An addition. Neutron may update other subnets and routers for it, which must pass too."""


GUARDS: dict[Target, Guard] = {upstream.DELETE_SUBNET: _delete}
PATH_GUARDS: dict[Target, Guard] = {
    upstream.CREATE_SUBNET: _create,
    upstream.CREATE_SUBNETS: _create,
    upstream.UPDATE_SUBNET: _update,
}
