import dataclasses

import pytest

from nova_port_lock import api
from nova_port_lock.neutron import exceptions, rules
from nova_port_lock.neutron.rules import Mode, Port, Settings, Verdict

SERVER = "91ab0000-0000-4000-8000-000000000000"
OFF = Settings(frozenset({"name"}), frozenset({"service"}), Mode.OFF)
ENFORCE = dataclasses.replace(OFF, mode=Mode.ENFORCE)

FREE = Port("port", "project", "", "")
ATTACHED = Port("port", "project", SERVER, "compute:nova")
LOCKED = dataclasses.replace(ATTACHED, locked_server=SERVER, next_locked_server=SERVER)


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
    ("port", "settings", "verdict"),
    [
        (LOCKED, OFF, Verdict.LOCKED),
        (LOCKED, ENFORCE, Verdict.LOCKED),
        (ATTACHED, OFF, Verdict.ALLOW),
        (ATTACHED, ENFORCE, Verdict.IN_USE),
        (FREE, ENFORCE, Verdict.ALLOW),
        (dataclasses.replace(ATTACHED, device_owner="compute:kuryr"), ENFORCE, Verdict.ALLOW),
        (dataclasses.replace(ATTACHED, device_owner=""), ENFORCE, Verdict.ALLOW),
        (dataclasses.replace(ATTACHED, device_id="../flavors"), ENFORCE, Verdict.ALLOW),
    ],
)
def test_the_verdict_on_a_delete(port, settings, verdict):
    assert rules.on_delete(port, settings) is verdict


@pytest.mark.parametrize(
    ("port", "changed", "verdict"),
    [
        (LOCKED, set(), Verdict.ALLOW),
        (LOCKED, {"name"}, Verdict.ALLOW),
        (LOCKED, {"name", "an_attribute_of_a_future_extension"}, Verdict.LOCKED),
        (ATTACHED, {"fixed_ips"}, Verdict.ALLOW),
        (ATTACHED, {"device_owner"}, Verdict.IN_USE),
        (FREE, {"device_id"}, Verdict.ALLOW),
    ],
)
def test_the_verdict_on_an_update(port, changed, verdict):
    assert rules.on_update(port, {}, changed, ENFORCE) is verdict


def test_a_port_joins_a_locked_server_only_with_a_compute_owner():
    port = dataclasses.replace(FREE, next_locked_server=SERVER)

    def verdict(**request):
        return rules.on_update(port, request, set(request), OFF)

    assert verdict(device_id=SERVER) is Verdict.ALLOW
    assert verdict(device_id=SERVER, device_owner="Compute:az") is Verdict.WOULD_BE_LOCKED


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
