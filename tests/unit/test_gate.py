from unittest import mock

import pytest

from nova_port_lock.neutron.gate import installation
from nova_port_lock.patching import Call


def call(check, proceed):
    return installation.checked_once(check, Call({}, proceed))


def refuse(*args):
    raise PermissionError


def test_a_refused_call_never_reaches_the_plugin():
    plugin = mock.Mock()
    with pytest.raises(PermissionError):
        call(refuse, plugin)
    plugin.assert_not_called()


def test_a_lock_that_arrives_midway_does_not_stop_the_rest_of_an_admitted_call():
    assert call(mock.Mock(), lambda: call(refuse, lambda: "done whole")) == "done whole"


def test_admission_ends_with_the_call_even_if_that_fails():
    with pytest.raises(KeyError):
        call(mock.Mock(), mock.Mock(side_effect=KeyError))
    with pytest.raises(PermissionError):
        call(refuse, mock.Mock())
