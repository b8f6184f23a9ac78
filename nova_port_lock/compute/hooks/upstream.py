"""The functions of Nova's that we wrap, none of which Nova promises to keep."""

from collections.abc import Iterable, Mapping

import wrapt

from nova_port_lock.patching import Target, Wrapper, resolve

SUPPORTED_MAJOR_VERSIONS = range(29, 35)

_COMPUTE = "nova.compute.api:API"
_NETWORK = "nova.network.neutron:API"
_GROUPS = "nova.network.security_group_api"

LOCK = Target(_COMPUTE, "lock", "self, context, instance, reason")
UNLOCK = Target(_COMPUTE, "unlock", "self, context, instance")
DESTROY = Target("nova.objects.instance:Instance", "destroy", "self, hard_delete")
DELETE_PORTS = Target(_NETWORK, "_delete_ports", "self, neutron, instance, ports, raise_if_fail")

# Network calls that a user asks Nova for.
GET_CLIENT = Target("nova.network.neutron", "get_client", "context, admin")
ADD_FIXED_IP = Target(_COMPUTE, "add_fixed_ip", "self, context, instance, network_id")
REMOVE_FIXED_IP = Target(_COMPUTE, "remove_fixed_ip", "self, context, instance, address")
REMOVE_FIXED_IP_ON_HOST = Target(
    _NETWORK, "remove_fixed_ip_from_instance", "self, context, instance, address"
)
ADD_GROUP = Target(_GROUPS, "add_to_instance", "context, instance, security_group_name")
REMOVE_GROUP = Target(_GROUPS, "remove_from_instance", "context, instance, security_group_name")
DELETE_GROUP = Target(_GROUPS, "destroy", "context, security_group")
DELETE_RULES = Target(_GROUPS, "remove_rules", "context, security_group, rule_ids")
ADD_FLOATING_IP = Target(
    _NETWORK,
    "associate_floating_ip",
    "self, context, instance, floating_address, fixed_address, affect_auto_assigned",
)
REMOVE_FLOATING_IP = Target(
    _NETWORK, "disassociate_floating_ip", "self, context, instance, address, affect_auto_assigned"
)
DELETE_FLOATING_IP = Target(
    _NETWORK, "disassociate_and_release_floating_ip", "self, context, instance, floating_ip"
)

# Writes to a port whose id Nova remembers from a request or from its cache.
ALLOCATE = Target(
    _NETWORK,
    "allocate_for_instance",
    "self, context, instance, requested_networks, security_groups, bind_host_id, "
    "resource_provider_mapping, network_arqs",
)
DEALLOCATE = Target(_NETWORK, "deallocate_for_instance", "self, context, instance, kwargs")
DETACH = Target(_NETWORK, "deallocate_port_for_instance", "self, context, instance, port_id")
UNBIND = Target(_NETWORK, "_unbind_ports", "self, context, ports, neutron, port_client, detach")
BIND = Target(
    _NETWORK, "bind_ports_to_host", "self, context, instance, host, vnic_types, port_profiles"
)
ACTIVATE = Target(_NETWORK, "migrate_instance_start", "self, context, instance, migration")
SET_VNIC_INDEX = Target(
    _NETWORK, "update_instance_vnic_index", "self, context, instance, vif, index"
)
FREE_ACCELERATORS = Target(
    "nova.accelerator.cyborg:_CyborgClient", "delete_arqs_by_uuid", "self, arq_uuids"
)

# What every compute and conductor answers over RPC.
PING = Target("nova.baserpc:BaseRPCAPI", "ping", "self, context, arg")

# In modules that we must not import: nova.api.openstack monkey-patches the process.
SERVICE_STARTS = Target("nova.service", "setup_profiler", "binary, host")
DISPATCH = Target(
    "nova.api.openstack.wsgi:Resource", "dispatch", "self, method, request, action_args"
)
OFFLOAD = Target(
    "nova.compute.manager:ComputeManager",
    "_shelve_offload_instance",
    "self, context, instance, clean_shutdown, bdms, accel_uuids",
)
UNDO_CROSS_CELL_BINDINGS = Target(
    "nova.conductor.tasks.cross_cell_migrate:PrepResizeAtDestTask", "rollback", "self, ex"
)
_ON_IMPORT = {SERVICE_STARTS, DISPATCH, OFFLOAD, UNDO_CROSS_CELL_BINDINGS}


def check(targets: Iterable[Target]) -> None:
    """Raise UnsupportedUpstream unless the installed Nova has them, as we know them."""
    for target in targets:
        target.check(resolve(target.owner))


def wrap(hooks: Mapping[Target, Wrapper]) -> None:
    check(hooks.keys() - _ON_IMPORT)
    for target, wrapper in hooks.items():
        if target in _ON_IMPORT:
            _wrap_on_import(target, wrapper)
        else:
            target.wrap(resolve(target.owner), wrapper)


def _wrap_on_import(target: Target, wrapper: Wrapper) -> None:
    module_name, _, class_name = target.owner.partition(":")

    def hook(module: object) -> None:
        target.wrap(getattr(module, class_name, None) if class_name else module, wrapper)

    wrapt.register_post_import_hook(hook, module_name)
