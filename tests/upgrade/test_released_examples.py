"""A program that follows a released manual keeps working."""

import re
import subprocess

from sandbox import CHECKOUT
from sandbox import cloud as sandbox
from tests.support.commands import Commands
from tests.support.user import User, ok, refusal
from tests.upgrade.story import COMMITS


def test_the_sdk_examples_of_release_1_2_run_unchanged():
    show = ["git", "show", f"{COMMITS['1.2']}:docs/reference/sdk.md"]
    manual = subprocess.check_output(show, cwd=CHECKOUT, text=True)
    listing, waiving = re.findall(r"```python\n(.*?)```", manual, re.S)
    with sandbox.running() as cloud:
        alice = User(cloud, "alice")
        network, router = alice.routed_network()
        ok(alice.neutron.put(f"/routers/{router}", json={"router": {"name": "edge"}}))
        ok(alice.neutron.put(f"/networks/{network}/tags/lock-exempt"))
        server = alice.boot([{"uuid": network}])
        alice.lock(server, "payroll")

        def run(example, *args):
            login = cloud.client_environment("alice")
            result = Commands(cloud).run("python", "-c", example, *args, env=login)
            assert result.returncode == 0, result
            return result.stdout.splitlines()

        listed = run(listing)
        run(waiving, server.port)

        assert listed[:2] == [
            "Path protection: enforce",
            f"Server {server.id} is locked: 'payroll'",
        ]
        assert {f"  router {router} 'edge' held", f"  network {network} '' exempt"} <= set(listed)
        assert alice.port(server.port)["admin_state_up"] is False
        refusal(alice.update_port(server.port, admin_state_up=True))
