"""The packets profile on ML2/OVS, with Neutron's own agents in the place of OVN."""

import contextlib
import functools
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from sandbox import SandboxError, backends, config, seed
from sandbox.cloud import Cloud, closing, new_root
from sandbox.config import Config
from sandbox.packets import isolation, switch
from sandbox.processes import Process
from sandbox.site import Site

# program: its Debian package
_NEEDS = {
    "iptables": "iptables",
    "ipset": "ipset",
    "conntrack": "conntrack",
    "dnsmasq": "dnsmasq-base",
    "haproxy": "haproxy",
    "arping": "iputils-arping",
    "radvd": "radvd",
}
_AGENTS = ["openvswitch-agent", "l3-agent", "dhcp-agent"]


class _SiteWithoutOvn(Site):
    @property
    def ovn(self) -> bool:
        return False


def _neutron(site: Site) -> Config:
    """For the API, the RPC server and the agents alike."""
    ovs = switch.Switch(site)
    return {
        "DEFAULT": {
            "host": next(iter(site.computes)),
            # Private to this sandbox, and readable by dnsmasq once it has dropped root.
            "state_path": "/run",
            "dhcp_agent_notification": True,
            "router_auto_schedule": True,
            "agent_down_time": 86400,
            "rpc_workers": 1,
            "rpc_state_report_workers": 0,
            "interface_driver": "openvswitch",
            "enable_metadata_proxy": False,
        },
        "ml2": {"mechanism_drivers": "openvswitch"},
        "agent": {"root_helper": "env", "polling_interval": 1},
        "ovs": {
            "datapath_type": "netdev",
            "ovsdb_connection": ovs.database,
            "bridge_mappings": f"public:{switch.EXTERNAL_BRIDGE}",
        },
        "securitygroup": {"firewall_driver": "openvswitch"},
    }


def _spawn(site: Site, name: str) -> Process:
    argv = [
        Path(sys.executable).with_name(f"neutron-{name}"),
        "--config-file",
        site.config("neutron"),
    ]
    if name == "l3-agent":
        config.write(site.config(name), {"agent": {"extensions": "port_forwarding"}})
        argv += ["--config-file", site.config(name)]
    # privsep-helper is beside the interpreter.
    path = f"{Path(sys.executable).parent}:{site.environment()['PATH']}:/usr/sbin"
    return site.spawn(name, argv, {**switch.Switch(site).environment, "PATH": path})


def _has_reported(site: Site, name: str) -> bool:
    url = f"{site.url('neutron')}/v2.0/agents?binary=neutron-{name}"
    return bool(seed.log_in(site, "admin").get(url).json()["agents"])


@contextlib.contextmanager
def running(overrides: Mapping[str, Config]) -> Iterator[Cloud]:
    """A new cloud, as sandbox.cloud.running gives."""
    if not isolation.is_isolated():
        raise SandboxError("The agents change the host's network. Use: python3 -m sandbox test")
    switch.check_host(_NEEDS)
    for name in backends.PROGRAMS:
        backends.program(name)
    site = _SiteWithoutOvn(new_root(), "packets")
    cloud = Cloud(site, {})
    with closing(cloud):
        neutron = config.merge(_neutron(site), overrides.get("neutron", {}))
        cloud.boot({**overrides, "neutron": neutron}, report=lambda step: None)
        for name, service in switch.Switch(site).describe(enter=list).items():
            cloud.processes[name] = service.launch()
            cloud.processes[name].wait_until(service.ready)
        for name in ["rpc-server", *_AGENTS]:
            cloud.processes[name] = _spawn(site, name)
        for name in _AGENTS:
            cloud.processes[name].wait_until(functools.partial(_has_reported, site, name))
        yield cloud
