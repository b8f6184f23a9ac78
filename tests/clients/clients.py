"""Each real client, building and tearing down the same thing: the server `payroll` on its own
network, behind a router, in a security group with an SSH rule, and perhaps with a floating IP.
"""

import argparse
import contextlib
import dataclasses
import io
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from neutronclient.neutron.v2_0.purge import Purge
from neutronclient.v2_0.client import Client as Neutron

from sandbox import tools
from tests.support.user import ok
from tests.support.waiting import eventually

DEFINITIONS = Path(__file__).parent / "definitions"


@dataclasses.dataclass
class Outcome:
    succeeded: bool
    # What the user gets to read.
    output: str
    # Whether the client says that it changed something.
    changed: bool = False
    # As it was printed.
    lines: tuple[str, ...] = ()


def run(tenant, folder, argv, **env):
    cloud = tenant.cloud
    result = subprocess.run(
        [str(word) for word in argv],
        env=cloud.site.environment() | cloud.client_environment(tenant.name) | env,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    print(result.stdout)
    lines = tuple(result.stdout.splitlines())
    return Outcome(result.returncode == 0, " ".join(result.stdout.split()), lines=lines)


class OpenTofu:
    def __init__(self, tenant, folder, definition="payroll", **variables):
        self._tenant, self._folder, self._home = tenant, folder, tools.opentofu()
        self.define(definition, **variables)

    def define(self, definition, **variables):
        """Use that folder of definitions from now on."""
        shutil.copytree(DEFINITIONS / definition, self._folder, dirs_exist_ok=True)
        for module in {each.parent for each in self._folder.rglob("main.tf")}:
            shutil.copy(DEFINITIONS / "provider.tf", module)
        self.set(**variables)
        self.must("init", f"-plugin-dir={self._home / 'plugins'}")

    def set(self, **variables):
        (self._folder / "terraform.tfvars.json").write_text(json.dumps(variables))

    def _tofu(self, *args):
        argv = [self._home / "bin" / "tofu", *args]
        alone = {"CHECKPOINT_DISABLE": "1", "TF_CLI_CONFIG_FILE": os.devnull}
        # The provider mostly sleeps.
        wide = {"TF_CLI_ARGS_apply": "-parallelism=30", "TF_CLI_ARGS": "-no-color"}
        return run(self._tenant, self._folder, argv, **alone, **wide)

    def must(self, *args):
        outcome = self._tofu(*args)
        assert outcome.succeeded, outcome.output
        return "\n".join(outcome.lines)

    def plan(self, *options):
        """Save a plan, and return the file with its JSON."""
        self.must("plan", "-out=saved", *options)
        path = self._folder / "plan.json"
        path.write_text(self.must("show", "-json", "saved"))
        return path

    def apply_plan(self):
        """The addresses of the changes that fail, and the errors."""
        said = [json.loads(line) for line in self._tofu("apply", "-json", "saved").lines]
        failed = {e["hook"]["resource"]["addr"] for e in said if e["type"] == "apply_errored"}
        return failed, [each["@message"] for each in said if each["@level"] == "error"]

    def apply(self):
        outcome = self._tofu("apply", "-auto-approve")
        outcome.changed = "Resources: 0 added, 0 changed, 0 destroyed" not in outcome.output
        return outcome

    def destroy(self):
        return self._tofu("destroy", "-auto-approve")


class Ansible:
    def __init__(self, tenant, folder, floating_ip):
        self._tenant, self._folder, self._home = tenant, folder, tools.prepare("ansible")
        self._variables = {
            "floating_ip": floating_ip,
            "ansible_python_interpreter": str(self._home / "bin" / "python"),
        }

    def _play(self, book):
        argv = [self._home / "bin" / "ansible-playbook", DEFINITIONS / book]
        argv += ["--inventory=localhost,", "--connection=local", "-e", json.dumps(self._variables)]
        # With pipelining, it leaves no files in the real home folder.
        env = {"ANSIBLE_PIPELINING": "1", "LC_ALL": "C.UTF-8", **tools.KEEP_BYTECODE}
        outcome = run(self._tenant, self._folder, argv, **env)
        outcome.changed = " changed=0 " not in outcome.output
        return outcome

    def apply(self):
        return self._play("build.yaml")

    def destroy(self):
        outcome = self._play("teardown.yaml")
        outcome.succeeded &= " ignored=0" in outcome.output
        return outcome


class Heat:
    def __init__(self, tenant, url, floating_ip):
        self._http, self._stacks = tenant.session, f"{url}/v1/{tenant.project}/stacks"
        self._stack = None
        self._definition = {
            "template": (DEFINITIONS / "stack.yaml").read_text(),
            "parameters": {"floating_ip": floating_ip},
        }

    def _events(self):
        return ok(self._http.get(f"{self._stack}/events?sort_keys=event_time"))["events"]

    def _outcome(self, earlier):
        """Wait for the stack and each resource to finish. Read the events since `earlier`."""
        seen = {event["id"] for event in earlier}

        def finished():
            time.sleep(2)
            new = [event for event in self._events() if event["id"] not in seen]
            started = {"books", *(each["resource_name"] for each in new)}
            # The stack fails with its first resource, while the others still retry.
            ended = {
                each["resource_name"]
                for each in new
                if not each["resource_status"].endswith("IN_PROGRESS")
            }
            return started == ended and new

        events = eventually(finished, timeout=600)
        lines = [
            "{resource_name} {resource_status} {resource_status_reason}".format(**event)
            for event in events
        ]
        print(*lines, sep="\n")
        return Outcome(
            succeeded=not any(event["resource_status"].endswith("FAILED") for event in events),
            output=" ".join(lines),
            changed=any(event["resource_name"] != "books" for event in events),
        )

    def apply(self):
        if self._stack:
            earlier = self._events()
            self._http.put(self._stack, json=self._definition)
            return self._outcome(earlier)
        created = self._http.post(self._stacks, json={"stack_name": "books", **self._definition})
        self._stack = f"{self._stacks}/books/{ok(created)['stack']['id']}"
        return self._outcome([])

    def destroy(self):
        earlier = self._events()
        self._http.delete(self._stack)
        return self._outcome(earlier)


def _openstack(tenant, folder, *args):
    return run(tenant, folder, [Path(sys.executable).parent / "openstack", *args])


def project_cleanup(tenant, folder):
    return _openstack(tenant, folder, "project", "cleanup", "--auth-project", "--auto-approve")


def purge(user, project):
    """`neutron purge`, whose code outlived the `neutron` command. Returns what it printed."""
    url = user.cloud.site.url("neutron")
    command = Purge(None, None)
    command.get_client = lambda: Neutron(session=user.session, endpoint_override=url)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        command.take_action(argparse.Namespace(tenant=project))
    return printed.getvalue()


def lock_address(tenant, folder, address, reason):
    options = ["--floating-ip", address, "--reason", reason]
    outcome = _openstack(tenant, folder, "address", "lock", "create", *options)
    assert outcome.succeeded, outcome.output
