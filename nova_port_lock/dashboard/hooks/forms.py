"""Have Horizon's forms open with a port's real values, so that saving changes only what was edited.

Otherwise a rename is refused, and after an unlock it would unbind the port and strip its groups.
"""

from __future__ import annotations

from openstack_dashboard.api import neutron

from nova_port_lock.dashboard import clients, resources
from nova_port_lock.patching import Call


def fill_in(call: Call) -> object:
    initial, view = call.proceed(), call["self"]
    if clients.may_have_locks(view.request):
        port = view._get_object()
        # Horizon lists the groups of the user's project, not the port's.
        initial["target_tenant_id"] = port["tenant_id"] or initial["target_tenant_id"]
        # It looks for these under the names that they had before it used the SDK.
        for name in ("host_id", "vnic_type"):
            if value := port.get(f"binding_{name}"):
                initial[f"binding__{name}"] = value
    return initial


def list_every_group(call: Call) -> None:
    """A group that isn't among the choices, such as another project's, would be taken away."""
    call.proceed()
    action, request = call["self"], call["request"]
    field = action.fields[action.get_member_field_name("member")]
    missing = set(field.initial or ()) - {group for group, _ in field.choices}
    if not missing or not clients.may_have_locks(request):
        return
    found = clients.attempt(resources.load, request, [("security_group", id_) for id_ in missing])
    more = [(group, found[group].name if found else group) for group in sorted(missing)]
    field.choices = [*field.choices, *more]


def mark_subports(call: Call) -> object:
    """Horizon 25 marks none, so its Edit Trunk opens without them, and saving removes them all."""
    ports = call.proceed()
    trunks = filter(None, (port.get("trunk_details") for port in ports))
    trunk_of = {sub["port_id"]: each["trunk_id"] for each in trunks for sub in each["sub_ports"]}
    return [
        neutron.NeutronAPIDictWrapper(dict(port.items(), trunk_id=trunk_of[port.id]))
        if port.id in trunk_of
        else port
        for port in ports
    ]
