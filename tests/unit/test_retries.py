import time
from unittest import mock

import pytest
from keystoneauth1 import exceptions, loading
from neutronclient.v2_0 import client
from oslo_config import cfg

from nova_port_lock.network.client import Neutron
from nova_port_lock.network.errors import NeutronError


def attempts_and_pauses(http_retries, timeout=None):
    conf = cfg.ConfigOpts()
    loading.register_auth_conf_options(conf, "neutron")
    loading.register_session_conf_options(conf, "neutron")
    loading.register_adapter_conf_options(conf, "neutron")
    conf.register_opt(cfg.IntOpt("http_retries", default=http_retries), "neutron")
    conf.set_override("auth_type", "none", "neutron")
    pauses = []
    with (
        mock.patch.object(
            client.Client, "do_request", side_effect=exceptions.ConnectFailure
        ) as send,
        mock.patch.object(time, "sleep", pauses.append),
        mock.patch.object(time, "monotonic", lambda: sum(pauses)),
        pytest.raises(NeutronError),
    ):
        Neutron.from_conf(conf).for_request("req", timeout).settings()
    return send.call_count, pauses


def test_a_failed_connection_is_repeated_as_often_as_nova_would():
    assert attempts_and_pauses(0) == (1, [])
    assert attempts_and_pauses(3) == (4, [0, 0.5, 1.5])


def test_no_pause_outlasts_the_deadline():
    assert attempts_and_pauses(10, timeout=3) == (4, [0, 0.5, 1.5])
