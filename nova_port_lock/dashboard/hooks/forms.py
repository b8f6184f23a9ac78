"""Have Horizon's forms open with a port's real values, so that saving changes only what was edited.

Otherwise a rename is refused, and after an unlock it would unbind the port and strip its groups.
"""

from __future__ import annotations

import logging

from nova_port_lock.dashboard import clients, resources
from nova_port_lock.patching import Call

LOG = logging.getLogger(__name__)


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
    try:
        found = resources.load(request, (("security_group", group) for group in missing))
    except clients.ERRORS as error:
        LOG.warning("Showing security groups by id: %s", error)
        found = {}
    more = [(group, found[group].name if found else group) for group in sorted(missing)]
    field.choices = [*field.choices, *more]
