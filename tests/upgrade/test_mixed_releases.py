"""Clouds whose parts run different releases of nova-port-lock."""

import json
import sys
from pathlib import Path

import pytest

from nova_port_lock import __version__
from sandbox import cloud as sandbox
from sandbox import config
from tests.support.commands import Commands
from tests.support.computes import only_on
from tests.support.user import User, ok, refusal
from tests.support.waivers import lock_address
from tests.upgrade import story


def test_a_compute_of_release_1_2_tells_its_version_and_keeps_a_locked_address(released_python):
    with sandbox.running("full") as cloud:
        commands, alice, admin = Commands(cloud), User(cloud, "alice"), User(cloud, "admin")
        cloud.install("nova", released_python("1.2"))
        cloud.restart("compute1")
        cloud.install("nova", Path(sys.executable))

        result = commands.run("nova-port-lock-status", *commands.config_args(), "hosts", "--json")

        versions = {each["host"]: each["version"] for each in json.loads(result.stdout)["hosts"]}
        assert versions.pop("compute1") == "1.2.0" and set(versions.values()) == {__version__}

        with only_on(admin, "compute1"):
            server = alice.boot([{"uuid": alice.private}] * 2)
        kept, _ = server.ports
        lock_address(alice, "port", kept)
        alice.lock(server)
        admin.delete(server)
        admin.assert_nothing_left(server)
        assert [port["id"] for port in alice.ports(id=server.ports)] == [kept]


@pytest.mark.parametrize("version", ["1.0", "1.2"])
def test_beside_an_older_neutron_half_nova_works_and_the_commands_say_so(
    version, released_python, profile
):
    before_install = story.STRICTEST | {"neutron": config.STOCK_NEUTRON}
    pythons = {"neutron": released_python(version)}
    with sandbox.running(profile, before_install, pythons, table=False) as cloud:
        story.migrate(cloud)
        cloud.configure(**story.STRICTEST)
        commands, alice, admin = Commands(cloud), User(cloud, "alice"), User(cloud, "admin")
        locked, in_use = alice.boot(), alice.boot()
        alice.lock(locked)
        refusal(alice.delete_port(locked.port))

        args = commands.config_args(story.WITH_TOKENS)
        sync = commands.run("nova-port-lock-sync", *args)
        check = commands.run("nova-port-lock-status", *args, "upgrade", "check", "--json")

        sentence = f"Neutron's nova-port-lock is older than Nova's {__version__}"
        assert (sync.returncode, check.returncode) == (2, 2)
        assert sentence in sync.stderr and sentence in check.stdout
        ok(alice.act(in_use, "removeSecurityGroup", {"name": "default"}))
        for server in (locked, in_use):
            admin.delete(server)
            admin.assert_nothing_left(server)
