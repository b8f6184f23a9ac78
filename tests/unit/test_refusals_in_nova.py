import json
from unittest import mock

import pytest
import requests
from neutronclient.common import exceptions
from neutronclient.v2_0 import client

from nova_port_lock import api
from nova_port_lock.network import relay


def error_for(body):
    response = requests.Response()
    response.status_code, response._content = 409, body.encode()
    neutron = client.Client(endpoint_url="http://127.0.0.1/", token="token")
    neutron.httpclient = mock.Mock(**{"do_request.return_value": (response, body)})
    relay.raise_refusals(neutron)
    with pytest.raises(exceptions.Conflict) as raised:
        neutron.delete_port("port")
    return raised.value


def neutron_error(kind, **more):
    return json.dumps({"NeutronError": {"type": kind, "message": "100%", "detail": "", **more}})


@pytest.mark.parametrize(
    "body",
    [
        "",
        "<html>",
        "{}",
        '{"NeutronError": "text"}',
        '{"NeutronError": {}}',
        neutron_error("InUse"),
    ],
)
def test_any_other_409_stays_the_conflict_that_stock_nova_gets(body):
    assert type(error_for(body)) is exceptions.Conflict


@pytest.mark.parametrize(
    ("kind", "data", "for_another"),
    [
        (api.PORT_LOCKED, {"server": "other"}, True),
        (api.PATH_LOCKED, {"server": None}, True),
        (api.PORT_LOCKED, {"server": "ours"}, False),
        (api.ADDRESS_LOCKED, {"server": None}, False),
        # Where Neutron doesn't say, the port must not be leaked as another's.
        (api.PORT_LOCKED, None, False),
    ],
)
def test_a_refusal_keeps_its_type_and_says_whose_it_is(kind, data, for_another):
    refusal = error_for(neutron_error(kind, **({api.REFUSAL_DATA: data} if data else {})))

    assert (refusal.kind, refusal.message) == (kind, "100%")
    assert refusal.is_for_another("ours") is for_another
