"""A reason is the user's text, and stays text."""

import pytest

from nova_port_lock.text import printable
from tests.support.user import ok, refusal

pytestmark = pytest.mark.real_backends

REASONS = {
    "quotes": 'it\'s "done"; DROP TABLE port_locks; -- \\',
    "formats": "100%s %(id)s {0} ${x}",
    "control characters": "one\ntwo\r\x1b[31m\x00",
    "markup": "<script>alert(1)</script> &amp;",
    "non-Latin": "給与計算 зарплата رواتب",
    "spaces": "  ",
    "longest": "給" * 255,
    "emoji": "🔒" * 255,
}


@pytest.mark.parametrize("reason", REASONS.values(), ids=REASONS)
def test_a_reason_that_nova_takes_reaches_neutron_and_the_refusal(server, alice, reason):
    response = alice.act(server, "lock", {"locked_reason": reason})

    if not alice.show(server)["locked"]:
        # Nova's own tables hold three bytes a character on MariaDB.
        assert (reason, response.status_code) == (REASONS["emoji"], 500)
        assert alice.port_lock(server.id) is None
        return
    assert response.status_code == 202
    assert alice.port_lock(server.id)["reason"] == reason
    message = refusal(alice.delete_port(server.port))
    assert f"(reason: {printable(reason)})" in message
    assert "\n" not in message and "\x1b" not in message


def test_neutron_stores_emoji_whatever_its_databases_character_set(server, alice, service):
    reason = REASONS["emoji"]
    service.create("port_lock", device_id=server.id, project_id=alice.project, reason=reason)

    (found,) = ok(alice.neutron.get("/port-locks", params={"reason": reason}))["port_locks"]
    assert found["reason"] == reason
    assert reason in refusal(alice.delete_port(server.port))
