import dataclasses

import pytest

from nova_port_lock import api
from nova_port_lock.neutron import exceptions, rules
from nova_port_lock.neutron.rules import Mode, Port, Settings

SERVER = "91ab0000-0000-4000-8000-000000000000"
OFF = Settings(frozenset({"name"}), frozenset({"service"}), Mode.OFF)
ENFORCE = dataclasses.replace(OFF, mode=Mode.ENFORCE)

FREE = Port("port", "project", "", "")
ATTACHED = Port("port", "project", SERVER, "compute:nova")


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
    assert rules.is_service(user, project, roles, OFF) is passes


@pytest.mark.parametrize(
    ("port", "settings", "in_use"),
    [
        (ATTACHED, OFF, False),
        (ATTACHED, ENFORCE, True),
        (FREE, ENFORCE, False),
        (dataclasses.replace(ATTACHED, device_owner="compute:kuryr"), ENFORCE, False),
        (dataclasses.replace(ATTACHED, device_owner=""), ENFORCE, False),
        (dataclasses.replace(ATTACHED, device_id="../flavors"), ENFORCE, False),
    ],
)
def test_which_ports_are_in_use(port, settings, in_use):
    assert rules.is_in_use(port, settings) is in_use


@pytest.mark.parametrize(
    ("update", "moves"),
    [
        ({}, True),
        ({"port_id": None}, True),
        ({"port_id": "other"}, True),
        ({"port_id": "port", "fixed_ip_address": "10.0.0.2"}, True),
        ({"port_id": "port", "fixed_ip_address": "10.0.0.1"}, False),
        ({"router_id": "other"}, True),
        ({"description": "www"}, False),
    ],
)
def test_which_updates_move_a_floating_ip(update, moves):
    current = {"port_id": "port", "fixed_ip_address": "10.0.0.1", "router_id": "router"}
    assert rules.moves_floating_ip(update, current) is moves


def test_the_errors_are_named_as_the_contract_says():
    for name in (api.PORT_LOCKED, api.PORT_IN_USE, api.LOCK_NOT_FOUND, api.REVISION_CHANGED):
        assert getattr(exceptions, name).__name__ == name
