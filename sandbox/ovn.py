"""OVN's databases and northd. The packets and libvirt profiles have controllers too."""

import functools
import importlib.util
import time
import uuid
from pathlib import Path

from sandbox import config
from sandbox.backends import backend, program
from sandbox.config import Config
from sandbox.libvirt import rack
from sandbox.libvirt.host import Host
from sandbox.packets import switch
from sandbox.packets.namespace import run
from sandbox.processes import Process, Service
from sandbox.site import Site

_DATABASES = ["ovn-nb", "ovn-sb"]
_PHYSICAL_NETWORKS = ["public", "physnet1", "physnet2"]
_FIREWALL_DRIVERS = "neutron_fwaas.services.firewall.service_drivers"
# Only the newest release is pinned with it.
HAS_FIREWALL = importlib.util.find_spec("neutron_fwaas") is not None


def programs(profile: str) -> list[str]:
    """What that profile needs to have installed. Raises if this host can't run it at all."""
    if profile == "packets":
        switch.check_host({"ovn-northd": "ovn-central", "ovn-controller": "ovn-host"})
    return ["ovsdb-server", "ovsdb-tool", "ovn-northd", "ovn-sbctl"] if profile == "ovn" else []


def remote(site: Site, database: str) -> str:
    return f"tcp:127.0.0.1:{site.port(database)}"


def start_database(site: Site, name: str) -> Process:
    path = site.root / "tmp" / f"{name}.db"
    if not path.exists():
        create = [program("ovsdb-tool"), "create", path, f"/usr/share/ovn/{name}.ovsschema"]
        site.spawn(f"{name}-create", create).finish()
    listen = f"--remote=ptcp:{site.port(name)}:127.0.0.1"
    return site.spawn(name, [program("ovsdb-server"), path, listen, "--unixctl=none"])


def northd_socket(site: Site) -> Path:
    return site.root / "tmp" / "ovn-northd.ctl"


def start_northd(site: Site) -> Process:
    northd_socket(site).unlink(missing_ok=True)
    remotes = [f"--ovnnb-db={remote(site, 'ovn-nb')}", f"--ovnsb-db={remote(site, 'ovn-sb')}"]
    control = f"--unixctl={northd_socket(site)}"
    return site.spawn("ovn-northd", [program("ovn-northd"), *remotes, control])


def _chassis(site: Site, host: str) -> str:
    return f"c0c0c0c0-0000-4000-8000-{list(site.computes).index(host) + 1:012}"


def _start_controller(site: Site, host: str, ovs: switch.Switch, address: str) -> Process:
    settings = {
        "system-id": _chassis(site, host),
        "hostname": host,
        "ovn-remote": remote(site, "ovn-sb"),
        "ovn-encap-type": "geneve",
        "ovn-encap-ip": address,
        "ovn-bridge-datapath-type": "netdev",
    }
    # The first host is the gateway.
    if host == next(iter(site.computes)):
        settings["ovn-bridge-mappings"] = f"public:{switch.EXTERNAL_BRIDGE}"
        settings["ovn-cms-options"] = "enable-chassis-as-gw"
    ids = [f'external_ids:{key}="{value}"' for key, value in settings.items()]
    ovs.vsctl("--no-wait", "set", "open_vswitch", ".", *ids)
    argv = [program("ovn-controller"), ovs.database]
    return site.spawn(f"{ovs.prefix}ovn-controller", argv, ovs.environment)


def _has_registered(site: Site, host: str) -> bool:
    return _chassis(site, host) in run("ovn-sbctl", f"--db={remote(site, 'ovn-sb')}", "show")


def _controller(site: Site, host: str, ovs: switch.Switch, address: str) -> dict[str, Service]:
    start = functools.partial(_start_controller, site, host, ovs, address)
    ready = functools.partial(_has_registered, site, host)
    return {f"{ovs.prefix}ovn-controller": Service("backend", start, ready)}


def settle(site: Site) -> None:
    """Wait until the switch has the flows for all that Neutron has written."""
    run("ovn-nbctl", f"--db={remote(site, 'ovn-nb')}", "--timeout=120", "--wait=hv", "sync")


def describe(site: Site) -> dict[str, Service]:
    found = {
        name: backend(site, name, functools.partial(start_database, site, name))
        for name in _DATABASES
    }
    northd = Service("backend", functools.partial(start_northd, site), northd_socket(site).exists)
    found["ovn-northd"] = northd
    if site.profile == "packets":
        (host,), ovs = site.computes, switch.Switch(site)
        found |= ovs.describe() | _controller(site, host, ovs, "127.0.0.1")
    if site.profile == "libvirt":
        found |= rack.describe(site)
        for host in site.computes:
            address = Host(site, host).tunnel_address
            found |= _controller(site, host, switch.Switch(site, host), address)
    return found


def register_hosts(site: Site) -> None:
    """Write the rows that ovn-controller would, so that Neutron binds ports to each host."""
    if site.profile != "ovn":
        return  # Real controllers have written them.
    bridges = ",".join(f"{network}:br-{network}" for network in _PHYSICAL_NETWORKS)
    for number, host in enumerate(site.computes, 1):
        name = f"name={uuid.uuid4()}"
        rows = [
            ["--id=@tunnel", "create", "encap", "type=geneve", f"ip=127.0.0.{number}"],
            ["--id=@host", "create", "chassis", name, f"hostname={host}", "encaps=@tunnel"]
            + [f'other_config:ovn-bridge-mappings="{bridges}"'],
            ["create", "chassis_private", name, "chassis=@host"]
            + [f"nb_cfg_timestamp={time.time_ns() // 10**6}"],
        ]
        argv = [program("ovn-sbctl"), f"--db={remote(site, 'ovn-sb')}"]
        site.spawn("ovn-sbctl", argv + [word for row in rows for word in ("--", *row)]).finish()


def firewall(driver: str = "ovn.firewall_l3_driver.OVNFwaasDriver") -> Config:
    provider = f"FIREWALL_V2:fwaas_db:{_FIREWALL_DRIVERS}.{driver}:default"
    return {"service_providers": {"service_provider": provider}}


def adapt(site: Site, neutron: Config) -> Config:
    """That neutron.conf, with OVN as its switch, its router and its firewall."""
    plugins = str(neutron["DEFAULT"]["service_plugins"]).replace("router", "ovn-router")
    # For the metadata ports. No agent serves them.
    default: Config = {"ovn": {"ovn_metadata_enabled": site.profile == "packets"}}
    if HAS_FIREWALL:
        plugins += ",firewall_v2"
        default = config.merge(default, firewall())
    own: Config = {
        # The hosts send no heartbeats.
        "DEFAULT": {"service_plugins": plugins, "agent_down_time": 86400},
        "ml2": {
            "type_drivers": "geneve,flat",
            "tenant_network_types": "geneve",
            "mechanism_drivers": "ovn",
        },
        "ml2_type_geneve": {"vni_ranges": "1:2000", "max_header_size": 38},
        "ovn": {
            "ovn_nb_connection": remote(site, "ovn-nb"),
            "ovn_sb_connection": remote(site, "ovn-sb"),
        },
    }
    return config.merge(default, neutron, own)
