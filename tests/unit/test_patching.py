import functools
from unittest import mock

import pytest

from nova_port_lock.patching import Target, UnsupportedUpstream

GREET = Target("Upstream", "greet", "self, name, loudly")


@pytest.fixture
def upstream():
    class Upstream:
        def greet(self, name, loudly=False):
            return name.upper() if loudly else name

    Upstream.greet.remotable = True
    return Upstream


def test_a_wrapper_sees_arguments_by_name_however_they_were_passed(upstream):
    GREET.wrap(upstream, lambda call: (call["name"], call["loudly"], call.proceed()))

    assert upstream().greet("a") == ("a", False, "a")
    assert upstream().greet(loudly=True, name="b") == ("b", True, "B")
    assert upstream.greet.remotable


@pytest.mark.parametrize(
    ("replacement", "difference"),
    [
        (None, "Upstream.greet is missing"),
        (lambda self, name: None, r"takes \(self, name\), not \(self, name, loudly\)"),
        (lambda self, loudly, name: None, "takes"),
        (lambda self, name, loudly, twice=False: None, "takes"),
    ],
)
def test_a_function_that_differs_is_left_alone(upstream, replacement, difference):
    upstream.greet = replacement

    with pytest.raises(UnsupportedUpstream, match=difference):
        GREET.wrap(upstream, mock.Mock())

    assert upstream.greet is replacement


def test_a_plugins_decorated_method_can_be_wrapped_twice():
    def decorated(method):
        return functools.wraps(method)(lambda *args: method(*args))

    class Plugin:
        @decorated
        def create(self, body):
            return body

    plugin, target = Plugin(), Target("plugin", "create", "body")
    for _ in range(2):
        target.wrap(plugin, lambda call: [call.proceed()])

    assert plugin.create(1) == [[1]]
