"""One hypervisor's Open vSwitch. It forwards in user space, so it needs no kernel module."""

import functools
import os
import shutil
import uuid
from collections.abc import Callable, Mapping
from typing import Any

from sandbox import SandboxError
from sandbox.backends import program
from sandbox.packets.namespace import Namespace, run
from sandbox.processes import Process, Service
from sandbox.site import Site

# program: its Debian package
_NEEDS = {
    "ovs-vswitchd": "openvswitch-switch",
    "ip": "iproute2",
    "ethtool": "ethtool",
    "busybox": "busybox",
}
INTEGRATION_BRIDGE = "br-int"
EXTERNAL_BRIDGE = "br-ex"


def check_host(backend_needs: Mapping[str, str]) -> None:
    """Fail, with the fix, unless this host has what the switch and Neutron's backend need."""
    needs = {**_NEEDS, **backend_needs}
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    missing = [package for name, package in needs.items() if not shutil.which(name, path=path)]
    if missing:
        raise SandboxError(
            "The packets profile needs more programs. On Debian or Ubuntu: apt-get install "
            + " ".join(missing)
        )
    Namespace().close()
    if not os.access("/dev/net/tun", os.W_OK):
        raise SandboxError("Open vSwitch needs /dev/net/tun. In a container, add that device.")


def _enter_new_network() -> list[str]:
    return [program("unshare"), "--net"]


class Switch:
    def __init__(self, site: Site, host: str = "") -> None:
        """`host` tells the switches apart, in a profile that has several."""
        self._site = site
        self.prefix = f"{host}-" if host else ""
        self.folder = site.root / f"{self.prefix}ovs"
        self.database = f"unix:{self.folder}/db.sock"
        self.environment = {
            f"{project}_{kind}DIR": str(self.folder)
            for project in ("OVS", "OVN")
            for kind in ("RUN", "DB", "LOG", "SYSCONF")
        }
        self._control = self.folder / "vswitchd.ctl"
        self._pid_file = self.folder / "vswitchd.pid"

    def describe(self, enter: Callable[[], list[str]] = _enter_new_network) -> dict[str, Service]:
        """Its processes. `enter` gives the words that put a command in its network namespace."""
        forward = functools.partial(self._start_forwarding, enter)
        socket = self.folder / "db.sock"
        return {
            f"{self.prefix}ovsdb": Service("backend", self._start_database, socket.exists),
            f"{self.prefix}ovs-vswitchd": Service("backend", forward, self._control.exists),
        }

    def _start_database(self) -> Process:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        path = self.folder / "conf.db"
        run("ovsdb-tool", "create", path, "/usr/share/openvswitch/vswitch.ovsschema")
        argv = [program("ovsdb-server"), path, f"--remote=p{self.database}", "--unixctl=none"]
        server = self._site.spawn(f"{self.prefix}ovsdb", argv, self.environment)
        server.wait_until((self.folder / "db.sock").exists)
        self.vsctl("--no-wait", "init")
        self.add_bridge(INTEGRATION_BRIDGE, "fail_mode=secure")
        self.add_bridge(EXTERNAL_BRIDGE)
        return server

    def _start_forwarding(self, enter: Callable[[], list[str]]) -> Process:
        argv = [program("ovs-vswitchd"), self.database, "--disable-system"]
        # Open vSwitch 3.1 can abort in conntrack. The monitor starts it again, with its ports.
        argv += ["--monitor", f"--pidfile={self._pid_file}", f"--unixctl={self._control}"]
        return self._site.spawn(f"{self.prefix}ovs-vswitchd", enter() + argv, self.environment)

    @property
    def pid(self) -> int:
        """The process that forwards now. It waits for one that is being restarted."""
        self.vsctl("set", "open_vswitch", ".", f"external_ids:alive={uuid.uuid4()}")
        return int(self._pid_file.read_text())

    def vsctl(self, *args: object) -> str:
        return run("ovs-vsctl", f"--db={self.database}", "--timeout=120", *args)

    def add_bridge(self, name: str, *settings: str) -> None:
        own = ["set", "bridge", name, "datapath_type=netdev", *settings]
        self.vsctl("--no-wait", "add-br", name, "--", *own)

    def forget_flows(self) -> None:
        """Drop cached flows and connections, which would outlive a change of the rules."""
        for command in ("revalidator/purge", "dpctl/flush-conntrack"):
            run("ovs-appctl", f"--target={self._control}", command)

    def ip(self, *commands: str) -> None:
        namespace = f"--net=/proc/{self.pid}/ns/net"
        run("nsenter", namespace, program("ip"), "-batch", "-", script="\n".join(commands))

    def cable(self, guest: Namespace, mac: str) -> str:
        """Give the guest an eth0. Returns the name of the cable's other end, yet to be plugged."""
        end = f"tap{uuid.uuid4().hex[:8]}"
        self.ip(
            f"link add {end} type veth peer name eth0 address {mac} netns {guest.path}",
            f"link set {end} addrgenmode none up",
        )
        with guest.entered():
            # A veth leaves checksums to the receiver, and this switch doesn't fill them in.
            run("ethtool", "--offload", "eth0", "tx", "off")
        return end

    def plug(self, end: str, port: Mapping[str, Any]) -> None:
        """Do what Nova does on a real hypervisor with a bound port, as an admin reads it."""
        # On ML2/OVS, a trunk has a bridge of its own.
        bridge = port["binding:vif_details"].get("bridge_name", INTEGRATION_BRIDGE)
        ids = {"iface-id": port["id"], "attached-mac": port["mac_address"]}
        settings = [f'external_ids:{key}="{value}"' for key, value in ids.items()]
        commands = [
            ["--may-exist", "add-br", bridge],
            ["set", "bridge", bridge, "datapath_type=netdev"],
            ["add-port", bridge, end],
            ["set", "interface", end, *settings],
        ]
        self.vsctl(*(word for command in commands for word in ("--", *command)))

    def split_vlans(self, ends: dict[int, str]) -> str:
        """One cable for several, each under its VLAN tag, with 0 for untagged.

        A guest would do this itself, but its kernel may have no VLAN module.
        """
        name, untagged = uuid.uuid4().hex[:8], 4094
        bridge, inner, outer = f"br{name}", f"in{name}", f"tap{name}"
        self.ip(
            f"link add {outer} type veth peer name {inner}",
            *(f"link set {end} addrgenmode none up" for end in (inner, outer)),
        )
        self.add_bridge(bridge)
        self.vsctl("add-port", bridge, inner, f"tag={untagged}", "vlan_mode=native-untagged")
        for tag, end in ends.items():
            self.vsctl("add-port", bridge, end, f"tag={tag or untagged}")
        return outer

    def unplug(self, end: str) -> None:
        self.vsctl("--if-exists", "del-port", end)
