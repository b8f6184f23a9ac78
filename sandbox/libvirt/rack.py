"""The two hosts, their switches, and what joins them to each other and to the control plane."""

import functools
import sys
from pathlib import Path

from sandbox.libvirt.host import Host
from sandbox.packets.switch import Switch
from sandbox.processes import Process, Service
from sandbox.site import Site

_TUNNEL_BRIDGE = "br-phy"
# What a nova-compute talks to. As it shares nova.conf, it also reads the API database at its start.
_RELAYED = ["keystone", "glance", "placement", "neutron", "rabbitmq", "mariadb"]


def _cable(site: Site, first: Host, second: Host) -> None:
    """One cable for libvirt's migrations, and one for Geneve."""
    for nic in ("management", "tunnel"):
        Switch(site, first.name).ip(
            f"link add {nic} type veth peer name {nic} netns {second.network_namespace}"
        )
    for host in (first, second):
        # A switch in user space sends its tunnels from a bridge that has the address.
        switch = Switch(site, host.name)
        switch.add_bridge(_TUNNEL_BRIDGE)
        switch.vsctl("add-port", _TUNNEL_BRIDGE, "tunnel")
        switch.ip(
            f"address add {host.address}/25 dev management",
            "link set management up",
            # Or the kernel would answer for the bridge, with the wrong MAC.
            "link set tunnel arp off up",
            f"address add {host.tunnel_address}/25 dev {_TUNNEL_BRIDGE}",
            f"link set {_TUNNEL_BRIDGE} up",
        )


def _connect(site: Site, hosts: list[Host], started: Path) -> Process:
    _cable(site, *hosts)
    ports = ",".join(str(site.port(name)) for name in _RELAYED)
    argv = [sys.executable, "-m", "sandbox.libvirt.relay", started, ports]
    return site.spawn("relay", argv + [host.network_namespace for host in hosts])


def describe(site: Site) -> dict[str, Service]:
    """Their processes, in the order in which they must start."""
    hosts = [Host(site, name) for name in site.computes]
    found = {}
    for host in hosts:
        found[f"{host.name}-host"] = Service("backend", host.boot, host.is_up)
        found |= Switch(site, host.name).describe(host.enter_network)
    started = site.root / "control" / "relay.started"
    connect = functools.partial(_connect, site, hosts, started)
    found["relay"] = Service("backend", connect, started.exists)
    for host in hosts:
        found[f"{host.name}-libvirtd"] = Service("backend", host.start_libvirtd, host.has_libvirtd)
    return found
