import time
from unittest import mock

import pytest
from keystoneauth1 import exceptions, loading
from oslo_config import cfg

from nova_port_lock.network import session

URL = "http://127.0.0.1/"


@pytest.fixture
def account():
    conf = cfg.ConfigOpts()
    loading.register_auth_conf_options(conf, "neutron")
    loading.register_session_conf_options(conf, "neutron")
    conf.set_override("auth_type", "none", "neutron")
    account = session.load(conf, "neutron")
    account.session = mock.Mock()
    account.session.request.return_value.status_code = 200
    return account


def limit_of_a_request(account):
    account.get(URL, log=False)
    return account.session.request.call_args.kwargs["timeout"].total


def test_requests_share_one_deadline(account):
    with mock.patch.object(time, "monotonic", return_value=100) as clock, session.until(110):
        assert limit_of_a_request(account) == 10
        clock.return_value = 107
        assert limit_of_a_request(account) == 3
        clock.return_value = 110
        with pytest.raises(exceptions.ConnectTimeout):
            account.get(URL)
    assert account.session.request.call_count == 2


def test_without_a_deadline_a_request_still_has_a_limit(account):
    assert limit_of_a_request(account) == 60
