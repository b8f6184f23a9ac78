"""A cloud whose computes are upgraded last."""

import json
import sys
from pathlib import Path

from sandbox import cloud as sandbox
from tests.support.commands import Commands
from tests.support.computes import only_on
from tests.support.user import User


def test_a_compute_of_release_1_1_works_and_is_not_said_to_have_no_hooks(released_python):
    with sandbox.running("full") as cloud:
        commands, alice, admin = Commands(cloud), User(cloud, "alice"), User(cloud, "admin")
        cloud.install("nova", released_python("1.1"))
        cloud.restart("compute1")
        cloud.install("nova", Path(sys.executable))
        assert "nova-port-lock 1.1.0: hooks" in cloud.processes["compute1"].log.read_text()

        hosts = ["nova-port-lock-status", *commands.config_args(), "hosts"]
        text, document = commands.run(*hosts), commands.run(*hosts, "--json")

        statuses = {each["host"]: each["status"] for each in json.loads(document.stdout)["hosts"]}
        assert statuses.pop("compute1") == "unconfirmed" and set(statuses.values()) == {"hooks"}
        assert text.returncode == 1
        assert "release 1.1 or older, which can't say: nova-compute on compute1" in text.stdout

        with only_on(admin, "compute1"):
            server = alice.boot([{"uuid": alice.private}, {"port": alice.new_port()}])
        alice.lock(server)
        admin.delete(server)
        admin.assert_nothing_left(server)
