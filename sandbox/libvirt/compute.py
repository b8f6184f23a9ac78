"""Run a nova-compute on its host, with the libvirt driver."""

from collections.abc import Sequence
from pathlib import Path

from sandbox import config
from sandbox.config import Config
from sandbox.libvirt import needs
from sandbox.libvirt.host import INSTANCES, Host
from sandbox.packets.switch import Switch
from sandbox.processes import Process
from sandbox.site import Site

_PRIVSEP_SECTIONS = ["nova_sys_admin", "vif_plug_ovs_privileged", "privsep_osbrick"]


def _settings(site: Site, host: Host, python: Path) -> Config:
    # We are root already, so there is no sudo or rootwrap.
    helper = f"{python.with_name('privsep-helper')} --config-file {site.config('nova')}"
    return {
        "DEFAULT": {
            "compute_driver": "libvirt.LibvirtDriver",
            "my_ip": host.address,
            "instances_path": INSTANCES,
            "vif_plugging_is_fatal": True,
            "vif_plugging_timeout": 180,
            # The guest has nothing that would hear the power button.
            "shutdown_timeout": 0,
        },
        "libvirt": {
            "virt_type": "qemu",
            "cpu_mode": "none",
            "snapshot_image_format": "qcow2",
            "live_migration_inbound_addr": host.address,
        },
        "os_vif_ovs": {"ovsdb_connection": Switch(site, host.name).database},
        "oslo_concurrency": {"lock_path": host.folder},
        **{section: {"helper_command": helper} for section in _PRIVSEP_SECTIONS},
    }


def spawn(site: Site, name: str, python: Path, argv: Sequence[object]) -> Process:
    """Run that command line of a nova-compute on the host of that name."""
    host, conf = Host(site, name), site.config(f"{name}-libvirt")
    config.write(conf, _settings(site, host, python))
    path = f"{site.environment()['PYTHONPATH']}:{needs.bindings(python)}"
    env = {**host.environment, "PYTHONPATH": path}
    return site.spawn(name, [*host.enter(), *argv, "--config-file", conf], env)
