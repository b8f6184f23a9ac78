"""One compute host: namespaces of its own, with no link to the machine's network.

QEMU leaves its parent's process group, so it is the PID namespace that ends the guests with us.
"""

import uuid
from pathlib import Path

from sandbox import SandboxError
from sandbox.backends import program
from sandbox.packets.namespace import run
from sandbox.processes import Process
from sandbox.site import Site

# As boot-host mounts it.
INSTANCES = "/var/lib/nova/instances"
_BOOT = Path(__file__).with_name("boot-host")
_NAMESPACES = ["--net", "--mount", "--uts", "--ipc"]
_QEMU_CONF = """\
user = "root"
group = "root"
dynamic_ownership = 0
remember_owner = 0
security_driver = "none"
cgroup_controllers = []
namespaces = []
"""
_LIBVIRTD_CONF = """\
host_uuid = "{uuid}"
listen_addr = "{address}"
listen_tcp = 1
listen_tls = 0
auth_tcp = "none"
auth_unix_ro = "none"
auth_unix_rw = "none"
# A busy machine is no dead peer.
keepalive_interval = -1
"""


class Host:
    def __init__(self, site: Site, name: str) -> None:
        self._site = site
        self.name = name
        self.folder = site.root / "hosts" / name
        number = list(site.computes).index(name) + 1
        # Each in one half of 198.51.100.0/24.
        self.address = f"198.51.100.{number}"
        self.tunnel_address = f"198.51.100.{128 + number}"
        self._pid_file = self.folder / "pid"

    def _write_etc(self) -> None:
        identity = uuid.uuid4()
        hosts = [f"{Host(self._site, name).address} {name}\n" for name in self._site.computes]
        files = {
            "hosts": "".join(["127.0.0.1 localhost\n", *hosts]),
            "resolv.conf": "",
            "machine-id": f"{identity.hex}\n",
            "libvirt/qemu.conf": _QEMU_CONF,
            "libvirt/libvirtd.conf": _LIBVIRTD_CONF.format(uuid=identity, address=self.address),
        }
        for name, text in files.items():
            path = self.folder / "etc" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def boot(self) -> Process:
        self._write_etc()
        argv = [program("unshare"), *_NAMESPACES, "--pid", "--fork", "--mount-proc", "--kill-child"]
        name = f"{self.name}-host"
        process = self._site.spawn(name, [*argv, _BOOT, self.name, self.folder], self.environment)
        self._pid_file.write_text(str(process.pid))
        process.wait_until(self.is_up)
        return process

    def is_up(self) -> bool:
        """By a file that only this host has, so that a reused process id misleads nobody."""
        try:
            mark = Path("/proc", self._pid_file.read_text(), "root/run/booted").read_text()
        except OSError:
            return False
        return mark.strip() == str(self.folder)

    @property
    def environment(self) -> dict[str, str]:
        return {"PATH": f"{self._site.environment()['PATH']}:/usr/sbin"}

    @property
    def _proc(self) -> Path:
        if not self.is_up():
            raise SandboxError(f"The host {self.name} is down.")
        return Path("/proc", self._pid_file.read_text())

    @property
    def network_namespace(self) -> Path:
        return self._proc / "ns/net"

    def enter_network(self) -> list[str]:
        """The words that put a command in this host's network."""
        return [program("nsenter"), f"--net={self.network_namespace}"]

    def enter(self) -> list[str]:
        """The words that put a command on this host."""
        pids = f"--pid={self._proc}/ns/pid_for_children"
        return [program("nsenter"), f"--target={self._proc.name}", *_NAMESPACES, pids]

    def run(self, name: str, *args: object) -> str:
        return run(*self.enter(), program(name), *args)

    def start_libvirtd(self) -> Process:
        argv = [*self.enter(), program("libvirtd"), "--listen"]
        return self._site.spawn(f"{self.name}-libvirtd", argv, self.environment)

    def has_libvirtd(self) -> bool:
        return self.is_up() and (self._proc / "root/run/libvirt/libvirt-sock").exists()
