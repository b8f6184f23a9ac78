"""A port in use stays with its server, unless it has the tag. rules.py says which ports are."""

from typing import Any

from nova_port_lock.neutron import model, rules
from nova_port_lock.neutron.guards import path
from nova_port_lock.neutron.guards.refusals import InUse, Resource


def refusal(context: Any, port: rules.Port) -> InUse:
    resource = Resource("port", port.id)
    return InUse(resource, port, path.tag_of(context, resource, model.ports))
