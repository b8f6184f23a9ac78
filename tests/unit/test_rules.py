"""Who counts as a service, and which ports count as in use."""

import types

import pytest

from nova_port_lock import api
from nova_port_lock.neutron import exceptions
from nova_port_lock.neutron.db.ports import Port
from nova_port_lock.neutron.gate import callers
from nova_port_lock.neutron.guards.resources import ports

SERVER = "91ab0000-0000-4000-8000-000000000000"


@pytest.mark.parametrize(
    ("user", "project", "roles", "passes"),
    [
        (None, None, ["admin"], True),
        ("nova", "service", ["Service"], True),
        ("root", "admin", ["admin", "member"], False),
        ("system-scoped", None, ["admin"], False),
        (None, "project", [], False),
    ],
)
def test_only_services_and_neutron_itself_pass(user, project, roles, passes):
    context = types.SimpleNamespace(
        user_id=user, project_id=project, roles=roles, service_roles=None
    )

    assert callers.is_service(context, types.SimpleNamespace(service_roles={"service"})) is passes


@pytest.mark.parametrize(
    ("device_id", "device_owner", "in_use"),
    [
        (SERVER, "Compute:nova", True),
        ("", "", False),
        (SERVER, "compute:kuryr", False),
        (SERVER, "", False),
        ("../flavors", "compute:nova", False),
    ],
)
def test_which_ports_are_in_use(device_id, device_owner, in_use):
    assert ports.is_in_use(Port("port", "project", device_id, device_owner)) is in_use


def test_the_errors_are_named_as_the_contract_says():
    for name in (*api.REFUSALS, api.LOCK_NOT_FOUND, api.REVISION_CHANGED):
        assert getattr(exceptions, name).__name__ == name
