"""OVN's databases and northd, for the ovn profile. No switch runs behind them."""

import functools
import time
import uuid
from pathlib import Path

from sandbox import config
from sandbox.backends import backend, program
from sandbox.config import Config
from sandbox.processes import Process, Service
from sandbox.site import Site

_DATABASES = ["ovn-nb", "ovn-sb"]
_PHYSICAL_NETWORKS = ["public", "physnet1", "physnet2"]


def programs(profile: str) -> list[str]:
    """What that profile needs to have installed."""
    return ["ovsdb-server", "ovsdb-tool", "ovn-northd", "ovn-sbctl"] if profile == "ovn" else []


def _remote(site: Site, database: str) -> str:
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
    remotes = [f"--ovnnb-db={_remote(site, 'ovn-nb')}", f"--ovnsb-db={_remote(site, 'ovn-sb')}"]
    control = f"--unixctl={northd_socket(site)}"
    return site.spawn("ovn-northd", [program("ovn-northd"), *remotes, control])


def describe(site: Site) -> dict[str, Service]:
    found = {
        name: backend(site, name, functools.partial(start_database, site, name))
        for name in _DATABASES
    }
    northd = Service("backend", functools.partial(start_northd, site), northd_socket(site).exists)
    return found | {"ovn-northd": northd}


def register_hosts(site: Site) -> None:
    """Write the rows that ovn-controller would, so that Neutron binds ports to each host."""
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
        argv = [program("ovn-sbctl"), f"--db={_remote(site, 'ovn-sb')}"]
        site.spawn("ovn-sbctl", argv + [word for row in rows for word in ("--", *row)]).finish()


def adapt(site: Site, neutron: Config) -> Config:
    """That neutron.conf, with OVN as its switch and its router."""
    plugins = str(neutron["DEFAULT"]["service_plugins"]).replace("router", "ovn-router")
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
            "ovn_nb_connection": _remote(site, "ovn-nb"),
            "ovn_sb_connection": _remote(site, "ovn-sb"),
        },
    }
    return config.merge(neutron, own)
