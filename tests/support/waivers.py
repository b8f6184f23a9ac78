"""Waivers, address locks and refusals, over plain HTTP."""

import json

from nova_port_lock import api
from tests.support.user import ok


def try_waiver(user, resource_type, resource_id, **fields):
    body = {"resource_type": resource_type, "resource_id": resource_id, "reason": "test", **fields}
    return user.neutron.post(api.WAIVER_PATH, json={api.WAIVER: body})


def waive(user, resource_type, resource_id, **fields):
    """The new waiver, as a GET shows it."""
    waiver = ok(try_waiver(user, resource_type, resource_id, **fields))[api.WAIVER]
    waiver.pop("warning", None)
    return waiver


def end(user, waiver):
    return user.neutron.delete(f"{api.WAIVER_PATH}/{waiver['id']}")


def try_address_lock(user, resource_type, resource_id, **fields):
    body = {"resource_type": resource_type, "resource_id": resource_id, **fields}
    return user.neutron.post(api.ADDRESS_LOCK_PATH, json={api.ADDRESS_LOCK: body})


def lock_address(user, resource_type, resource_id, **fields):
    return ok(try_address_lock(user, resource_type, resource_id, **fields))[api.ADDRESS_LOCK]


def unlock_address(user, lock):
    return user.neutron.delete(f"{api.ADDRESS_LOCK_PATH}/{lock['id']}")


def data(response):
    """NeutronError.port_lock."""
    assert response.status_code == 409, response.text
    return response.json()["NeutronError"][api.REFUSAL_DATA]


def ways_out(response):
    return [way["type"] for way in data(response)["ways_out"]]


def advised_waiver(response):
    """The fields of the waiver that a refusal offers, which its message must spell the same."""
    way = dict(data(response)["ways_out"][-1])
    assert way.pop("type") == "waiver", response.text
    flag = way["resource_type"].replace("floatingip", "floating-ip").replace("_", "-")
    allowed = "".join(f" --allow {name}" for name in way["allow"])
    command = f"waiver create --{flag} {way['resource_id']}{allowed} --reason 'Planned change'"
    assert response.json()["NeutronError"]["message"].endswith(command)
    return way


def records(log, word):
    return [json.loads(line.partition(f"{word} ")[2]) for line in log.lines(f"{word} {{")]
