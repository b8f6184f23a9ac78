"""How to launch each process of the sandbox, and how to tell that it is ready."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from pathlib import Path

from sandbox import backends, config, galera, octavia, ovn
from sandbox.libvirt import compute
from sandbox.processes import Process, Service
from sandbox.site import Site


def api(
    site: Site,
    name: str,
    project: str,
    python: Path,
    conf: Path,
    role: str = "",
    overlay: Path | None = None,
) -> Service:
    """An API process on the port that belongs to `name`. Nova and Neutron take an `overlay`."""
    files = f"{conf};{overlay}" if overlay else conf
    paste = python.parent.parent / "etc" / project
    env = {
        "keystone": {"OS_KEYSTONE_CONFIG_FILES": str(conf)},
        "glance": {"OS_GLANCE_CONFIG_DIR": str(conf.parent / "glance")},
        "placement": {"OS_PLACEMENT_CONFIG_DIR": str(conf.parent)},
        # The OVN driver needs a worker count, which cheroot can't give it.
        "neutron": {"OS_NEUTRON_CONFIG_FILES": f"{files};{conf}.paste", "ASGI_WORKERS": "1"},
        "nova": {"OS_NOVA_CONFIG_FILES": f"{paste}/api-paste.ini;{files}"},
    }[project] | {"SANDBOX_PROFILE": site.profile}
    if project == "neutron":
        location = {"DEFAULT": {"api_paste_config": paste / "api-paste.ini"}}
        config.write(Path(f"{conf}.paste"), location)
    if project == "glance" and not (folder := conf.parent / "glance").exists():
        folder.mkdir()
        (folder / "glance-api.conf").symlink_to(conf)
        (folder / "glance-api-paste.ini").symlink_to(paste / "glance-api-paste.ini")
    argv = [python, "-m", "sandbox.inside.serve", name, role or project, site.port(name)]
    listens = functools.partial(backends.listening, site.port(name))

    def launch() -> Process:
        if name == "neutron" and site.profile == "libvirt":
            # Neutron tells a restart by a new parent process. It would take its former self
            # for a live worker, and leave half of OVN's events to that one for two minutes.
            for path in (site.root / "tmp").glob("neutron_start_time*"):
                path.unlink()
        return site.spawn(name, argv, env)

    return Service(project, launch, listens)


def nova_daemon(
    site: Site, name: str, binary: str, python: Path, conf: Path, cell: str = ""
) -> Service:
    started = site.root / "control" / f"{name}.started"
    argv = [python, "-m", "sandbox.inside.nova_daemon", binary, started]
    argv += ["--config-file", conf]
    if cell:
        config.write(site.config(name), config.nova_in_cell(site, cell, name))
        argv += ["--config-file", site.config(name)]

    def launch() -> Process:
        started.unlink(missing_ok=True)
        if binary == "compute" and site.profile == "libvirt":
            return compute.spawn(site, name, python, argv)
        return site.spawn(name, argv)

    return Service("nova", launch, started.exists)


def describe(site: Site, python: Mapping[str, Path]) -> dict[str, Service]:
    """Every process of the site's profile, by name. `python` has each project's interpreter."""
    found = {
        name: api(site, name, name, python[name], site.config(name))
        for name in ("keystone", "glance", "placement", "neutron")
    }
    nova, conf = python["nova"], site.config("nova")
    if not site.full:
        return found | {"nova-api": api(site, "nova-api", "nova", nova, conf, "nova-embedded")}

    for name in ["nova-api", "nova-api-2"] if "cell2" in site.cells else ["nova-api"]:
        found[name] = api(site, name, "nova", nova, conf)
    for binary in ("conductor", "scheduler"):
        found[binary] = nova_daemon(site, binary, binary, nova, conf)
    for cell in site.cells[1:]:
        name = f"conductor-{cell}"
        found[name] = nova_daemon(site, name, "conductor", nova, conf, cell)
    for host, cell in site.computes.items():
        found[host] = nova_daemon(site, host, "compute", nova, conf, cell)
    launchers = {
        "mariadb": functools.partial(backends.start_mariadb, site, "mariadb"),
        "epmd": functools.partial(backends.start_epmd, site),
        "rabbitmq": functools.partial(backends.start_rabbitmq, site),
    }
    if "cell2" in site.cells:
        launchers["mariadb-cell2"] = functools.partial(
            backends.start_mariadb, site, "mariadb-cell2"
        )
    found |= {name: backends.backend(site, name, launch) for name, launch in launchers.items()}
    if site.ovn:
        found |= ovn.describe(site)
    if site.profile == "galera":
        found |= _galera(site, python)
    if site.profile == "octavia":
        found |= octavia.describe(site, nova)
    return found


def _galera(site: Site, python: Mapping[str, Path]) -> dict[str, Service]:
    found = {
        node: Service(
            "backend",
            functools.partial(galera.start_node, site, node),
            functools.partial(galera.is_synced, site, node),
        )
        for node in galera.NODES
    }
    for name, project in (("nova-api-b", "nova"), ("neutron-b", "neutron")):
        overlay, conf = site.config(name), site.config(project)
        config.write(overlay, galera.on_node_b(site, project))
        found[name] = api(site, name, project, python[project], conf, overlay=overlay)
    return found
