"""What we remember about one request never reaches another, on green threads or native ones.

The sandbox runs each API as its release does by default, so the older releases test eventlet.
"""

from concurrent import futures

import pytest

from tests.support.user import ok, refusal

pytestmark = pytest.mark.any_profile


def test_a_call_that_neutron_has_admitted_lets_no_other_in(alice, lock_port):
    held, free = alice.new_port(), [alice.new_port() for _ in range(4)]
    lock_port(held)

    def disable(port):
        return alice.through().update_port(port, admin_state_up=False)

    with futures.ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(disable, [port for each in free for port in (each, held, held)]))

    for index, answer in enumerate(answers):
        refusal(answer) if index % 3 else ok(answer)


def test_while_nova_speaks_as_one_user_it_still_speaks_as_a_service_for_another(
    server, alice, neutron
):
    group = alice.create("security_group", name="unused")["id"]
    doomed = f"/os-security-groups/{group}"

    with neutron.journal() as served, futures.ThreadPoolExecutor(1) as pool:
        with neutron.fault(f"DELETE /v2.0/security-groups/{group}", "hold") as held:
            relayed = pool.submit(alice.through().nova.delete, doomed, microversion="2.35")
            held.wait()

            ok(alice.act(server, "addSecurityGroup", {"name": group}))
            ok(alice.act(server, "removeSecurityGroup", {"name": group}))
            assert not relayed.done()
        ok(relayed.result())

    writes = [each for each in served if each["method"] != "GET"]
    assert [(each["method"], each["has_service_token"], each["is_relayed"]) for each in writes] == [
        ("PUT", True, False),
        ("PUT", True, False),
        ("DELETE", True, True),
    ]
