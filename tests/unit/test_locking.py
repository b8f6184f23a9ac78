import types
from unittest import mock

import pytest
from oslo_config import cfg
from sqlalchemy.orm import exc as orm_exc

from nova_port_lock.compute import conf, exceptions
from nova_port_lock.compute.hooks import locking, upstream
from nova_port_lock.patching import Call

USER = types.SimpleNamespace(user_id="alice")


@pytest.fixture(autouse=True)
def converge():
    conf.register(cfg.CONF)
    with (
        mock.patch.object(locking, "connection"),
        mock.patch.object(locking, "converge", return_value=set()) as converge,
    ):
        yield converge


def lock(nova, instance=None):
    call = Call({"context": USER, "instance": instance or mock.Mock(locked=False)}, nova)
    return locking.HOOKS[upstream.LOCK](call)


def test_a_lock_that_lost_a_race_inside_nova_is_repeated_on_a_fresh_instance():
    steps = mock.Mock()
    steps.instance.locked = False
    steps.nova.side_effect = [orm_exc.StaleDataError, None]

    lock(steps.nova, steps.instance)

    assert steps.mock_calls == [mock.call.nova(), mock.call.instance.refresh(), mock.call.nova()]


def test_novas_own_error_is_passed_on_and_neutron_is_left_alone(converge):
    with pytest.raises(KeyError):
        lock(mock.Mock(side_effect=KeyError))
    converge.assert_not_called()


@pytest.mark.parametrize("outcome", [RuntimeError("http://internal"), [{"unsettled"}]])
def test_whatever_goes_wrong_after_novas_write_is_a_503_that_hides_the_cause(converge, outcome):
    converge.side_effect = outcome

    with pytest.raises(exceptions.NeutronDidNotConfirm) as failure:
        lock(mock.Mock())

    assert failure.value.code == 503 and "internal" not in failure.value.format_message()
