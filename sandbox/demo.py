"""Show a lock at work, and the upgrade of a running cloud, with the real CLI."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

from sandbox import SandboxError, cloud, config
from sandbox.console import clean_exit, say

_BOOT = "openstack server create --flavor small --image tiny --network private --wait -c status"


class _Terminal:
    def __init__(self, running: cloud.Cloud) -> None:
        self._cloud = running

    def run(self, user: str, command: str, refused: bool = False, says: str = "") -> str:
        """Print a command and its answer. The demo stops if the answer isn't as told."""
        say(f"{user}$ {command}")
        program, *arguments = shlex.split(command)
        result = subprocess.run(
            [str(Path(sys.executable).parent / program), *arguments],
            env=self._cloud.site.environment() | self._cloud.client_environment(user),
            cwd=self._cloud.site.root,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        answer = result.stdout.strip()
        if answer:
            say(answer)
        expected = says or ("locked server" if refused else "")
        if bool(result.returncode) != refused or expected not in answer:
            raise SandboxError("That was not the expected answer.")
        return answer

    def boot(self, name: str) -> str:
        """Returns the server's port."""
        self.run("alice", f"{_BOOT} -f value {name}")
        return self.run("alice", f"openstack port list --server {name} -f value -c ID")


def _chapter(title: str) -> None:
    say(f"\n# {title}")


def _path(terminal: _Terminal) -> None:
    _chapter("Nor can she take its router's gateway away.")
    unset = "openstack router unset --external-gateway edge"
    refusal = terminal.run("alice", unset, refused=True)
    _chapter("When she means it, she pastes the command that the refusal ends with.")
    terminal.run("alice", refusal[refusal.rindex("openstack port lock waiver create") :])
    terminal.run("alice", unset)
    _chapter("That waiver allows nothing else, and ends by itself.")
    terminal.run("alice", "openstack router remove subnet edge private", refused=True)


def _write_plan(path: Path, subnet: str, router: str) -> None:
    """The parts of `tofu show -json` that the check reads, so that the demo needs no OpenTofu."""
    changes = [
        ("subnet", "private", subnet, "dns_nameservers", [], ["192.0.2.53"]),
        ("router", "edge", router, "admin_state_up", True, False),
    ]
    resources = [
        {
            "address": f"openstack_networking_{kind}_v2.{name}",
            "mode": "managed",
            "type": f"openstack_networking_{kind}_v2",
            "change": {
                "actions": ["update"],
                "before": {"id": id_, attribute: old},
                "after": {"id": id_, attribute: new},
            },
        }
        for kind, name, id_, attribute, old, new in changes
    ]
    path.write_text(
        json.dumps({"format_version": "1.2", "planned_values": {}, "resource_changes": resources})
    )


def _plan(terminal: _Terminal, folder: Path, router: str) -> None:
    _chapter(
        "A pipeline asks first. Its OpenTofu plan changes a name server, and disables the router."
    )
    subnet = terminal.run("alice", "openstack subnet show -c id -f value private")
    _write_plan(folder / "plan.json", subnet, router)
    check = "openstack port lock check --plan plan.json"
    terminal.run("alice", check, refused=True, says="waivable")
    _chapter("One command allows the whole plan, and each of its changes then passes.")
    terminal.run("alice", f"{check} --waive --reason CHG-1042", says="waived")
    terminal.run("alice", "openstack subnet set --dns-nameserver 192.0.2.53 private")
    _chapter("The history has what was refused, and what passed.")
    terminal.run("alice", "openstack port lock event list --server payroll", says="waived")


def _lock(terminal: _Terminal, folder: Path) -> None:
    _chapter("Alice boots a server behind a router, and locks it.")
    router = terminal.run(
        "alice", "openstack router create --external-gateway public -c id -f value edge"
    )
    terminal.run("alice", "openstack router add subnet edge private")
    port = terminal.boot("payroll")
    terminal.run("alice", "openstack server lock --reason 'payroll run' payroll")
    _chapter("Neither she nor an admin can delete its port.")
    terminal.run("alice", f"openstack port delete {port}", refused=True)
    terminal.run("admin", f"openstack port delete {port}", refused=True)
    _path(terminal)
    _plan(terminal, folder, router)
    _chapter("Once unlocked, the server is deleted as usual, and no port is left.")
    terminal.run("alice", "openstack server unlock payroll")
    terminal.run("alice", "openstack server delete --wait payroll")
    if terminal.run("alice", "openstack port list --device-owner compute:nova -f value"):
        raise SandboxError("A port was left.")


def _upgrade(terminal: _Terminal, running: cloud.Cloud) -> None:
    _chapter("The upgrade. Neutron restarts without the plugin, and Alice locks a server.")
    running.configure(neutron=config.STOCK_NEUTRON)
    port = terminal.boot("archive")
    terminal.run("alice", "openstack server lock --reason 'locked last year' archive")
    _chapter("Neutron gets the plugin. The old lock doesn't protect the port yet.")
    running.configure(neutron={})
    terminal.run("alice", f"openstack port set --disable {port}")
    terminal.run("alice", f"openstack port set --enable {port}")
    _chapter("One sync, and it does.")
    terminal.run("admin", f"nova-port-lock-sync --config-file {running.site.config('nova')}")
    terminal.run("alice", f"openstack port set --disable {port}", refused=True)
    terminal.run("alice", "openstack port lock show archive")


def main() -> None:
    with (
        clean_exit(),
        cloud.running(overrides={"nova": config.DEFAULT_NOVA}, report=say) as running,
    ):
        terminal = _Terminal(running)
        _lock(terminal, running.site.root)
        _upgrade(terminal, running)


if __name__ == "__main__":
    main()
