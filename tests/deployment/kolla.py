"""Run Kolla's and Kolla-Ansible's own templates and tasks on the files in etc/kolla.

Nothing here needs a container: `kolla-ansible genconfig` would, to ask Nova for its hypervisors.
"""

import json
import os
import re
import shutil
import subprocess
import sys

import yaml
from oslo_config import cfg

from sandbox import CHECKOUT, tools

OURS = CHECKOUT / "etc" / "kolla"
# The oldest that these files fit, and the newest.
RELEASES = ["2025.1", "2026.1"]
# role: the variable with its containers, and its task that renders our snippet
_ROLES = {
    "neutron": ("neutron_services", "Copying over neutron.conf"),
    "nova": ("nova_services", "Copying over nova.conf"),
    "nova-cell": ("nova_cell_services", "Copying over nova.conf"),
    "horizon": ("horizon_services", "Copying over custom-settings.py"),
}
_EXPORTER = ("prometheus_services", "Copying over config.json files")
_ENABLED = " | select_services_enabled_and_mapped_to_host"
_MIGRATED = ("neutron_bootstrap_services", "neutron_rolling_upgrade_services")


class Kolla:
    def __init__(self, folder, release):
        self.release = release
        self._folder, self._home = folder, tools.prepare(f"kolla-{release}")
        self._share = self._home / "share" / "kolla-ansible"
        self._rendered = folder / "rendered"

    def _run(self, program, *args):
        env = {"PATH": f"{self._home / 'bin'}:{os.environ['PATH']}", "HOME": str(self._folder)}
        # kolla-build would greet a Docker engine if it found one.
        env |= {"DOCKER_HOST": f"unix://{self._folder}/absent", "LC_ALL": "C.UTF-8"}
        result = subprocess.run(
            [program, *map(str, args)],
            env=env | tools.KEEP_BYTECODE,
            cwd=self._folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert result.returncode == 0, result.stdout[-3000:]
        return result.stdout

    def build(self, arguments):
        """By the name that kolla-build would push it under: the Dockerfiles behind each image."""
        self._run("kolla-build", "--template-only", "--work-dir", self._folder, *arguments)
        wanted = "|".join(word for word in arguments if word.startswith("^"))
        files = {path.parent.name: path for path in self._folder.glob("docker/**/Dockerfile")}

        def layers(name):
            text = files[name].read_text()
            parent = re.search(r"^FROM \S*/([\w-]+):", text, re.M)
            return text + (layers(parent[1]) if name != "base" else "")

        # An image names its parent as Kolla would tag that.
        prefix, tag = re.search(r"^FROM (\S*/)base(:\S+)", layers("openstack-base"), re.M).groups()
        return {f"{prefix}{name}{tag}": layers(name) for name in files if re.match(wanted, name)}

    def render(self, only="", **variables):
        """Each container's config and image, enabled or not, and what would be migrated.

        `only` is how the names of the wanted roles begin.
        """
        ansible = shutil.copytree(self._share / "ansible", self._folder / "ansible")
        passwords = self._folder / "passwords.yml"
        shutil.copy(self._share / "etc_examples" / "kolla" / "passwords.yml", passwords)
        self._run("kolla-genpwd", "--passwords", passwords)
        self._rendered.mkdir()
        (template,) = ansible.glob("roles/*/templates/prometheus-node-exporter.json.j2")
        wanted = _ROLES | {template.parent.parent.name: _EXPORTER}
        wanted = {role: how for role, how in wanted.items() if role.startswith(only)}
        for role, (containers, task) in wanted.items():
            self._cut_down(ansible / "roles" / role, containers, task)
        roles = [{"include_role": {"name": role, "tasks_from": "ours"}} for role in wanted]
        play = {"hosts": "all", "vars": {"kolla_action": "config"}, "tasks": roles}
        (ansible / "ours.yml").write_text(json.dumps([play]))
        site = {
            "CONFIG_DIR": str(OURS),
            "node_config_directory": str(self._rendered),
            "network_interface": "lo",
            "kolla_internal_vip_address": "127.0.0.1",
            "enable_prometheus": True,
            "config_owner_user": str(os.getuid()),
            "config_owner_group": str(os.getgid()),
            "ansible_become": False,
            "ansible_python_interpreter": sys.executable,
        }
        extra = [f"@{passwords}", f"@{OURS}/globals.d/port-lock.yml", json.dumps(site | variables)]
        inventory = f"--inventory={ansible}/inventory/all-in-one"
        self._run(
            "ansible-playbook", inventory, *(f"-e{each}" for each in extra), ansible / "ours.yml"
        )
        self.images, self.migrated = {}, {}
        for role in wanted:
            told = json.loads((self._rendered / f"{role}.json").read_text())
            self.images |= told["images"]
            self.migrated |= told["migrated"]

    def _cut_down(self, role, containers, task):
        """Give the role a list of tasks with only that one of its own, and a report."""
        own = yaml.safe_load((role / "tasks" / "config.yml").read_text())
        names = ("Ensuring config directories exist", task)
        kept = [each for each in own if each.get("name") in names]
        assert len(kept) == 2, f"{role.name} no longer has the tasks {names}"
        for each in kept:
            # A handler would restart a container.
            each.pop("notify", None)
        if role.name in _ROLES:
            kept = json.loads(json.dumps(kept).replace(_ENABLED, ""))
        migrated = {name: f"{{{{ {name} }}}}" for name in _MIGRATED if role.name == "neutron"}
        images = (
            f"{{{{ dict({containers} | zip({containers}.values() | map(attribute='image'))) }}}}"
        )
        report = {
            "vars": {"told": {"images": images, "migrated": migrated}},
            "copy": {
                "content": "{{ told | to_json }}",
                "dest": f"{self._rendered}/{role.name}.json",
            },
        }
        (role / "tasks" / "ours.yml").write_text(json.dumps([*kept, report]))

    def given_our_config(self):
        paths = self._rendered.glob("*/*")
        return {path.parent.name for path in paths if "port_lock" in path.read_text()}

    def text(self, container, name):
        return (self._rendered / container / name).read_text()

    def options(self, container, name):
        """By section and option, all of its values, as oslo.config reads them."""
        sections = {}
        cfg.ConfigParser(str(self._rendered / container / name), sections).parse()
        return sections
