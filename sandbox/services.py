"""How to launch each process of the sandbox, and how to tell that it is ready."""

import dataclasses
import functools
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from sandbox import backends, config, ovn
from sandbox.processes import Process
from sandbox.site import Site


@dataclasses.dataclass(frozen=True)
class Service:
    # What the process belongs to: "backend", or a key of config.SERVICES.
    project: str
    launch: Callable[[], Process]
    ready: Callable[[], bool]


def _listens(site: Site, name: str) -> Callable[[], bool]:
    return functools.partial(backends.listening, site.port(name))


def api(
    site: Site, name: str, project: str, python: Path, conf: Path, role: str = "", depth: int = 0
) -> Service:
    """An API process on the port that belongs to `name`."""
    paste = python.parent.parent / "etc" / project
    env = {
        "keystone": {"OS_KEYSTONE_CONFIG_FILES": str(conf)},
        "glance": {"OS_GLANCE_CONFIG_DIR": str(conf.parent / "glance")},
        "placement": {"OS_PLACEMENT_CONFIG_DIR": str(conf.parent)},
        # The OVN driver needs a worker count, which cheroot can't give it.
        "neutron": {"OS_NEUTRON_CONFIG_FILES": f"{conf};{conf}.paste", "ASGI_WORKERS": "1"},
        "nova": {
            "OS_NOVA_CONFIG_FILES": f"{paste}/api-paste.ini;{conf}",
            "OS_NOVA_DISABLE_EVENTLET_PATCHING": "true",
        },
    }[project]
    if project == "neutron":
        location = {"DEFAULT": {"api_paste_config": paste / "api-paste.ini"}}
        config.write(Path(f"{conf}.paste"), location)
    if project == "glance":
        folder = conf.parent / "glance"
        folder.mkdir()
        (folder / "glance-api.conf").symlink_to(conf)
        (folder / "glance-api-paste.ini").symlink_to(paste / "glance-api-paste.ini")
    argv = [python, "-m", "sandbox.inside.serve", name, role or project, site.port(name), depth]
    return Service(project, lambda: site.spawn(name, argv, env), _listens(site, name))


def _nova_daemon(site: Site, name: str, binary: str, python: Path, cell: str = "") -> Service:
    started = site.root / "control" / f"{name}.started"
    argv = [python, "-m", "sandbox.inside.nova_daemon", binary, started]
    argv += ["--config-file", site.config("nova")]
    if cell:
        config.write(site.config(name), config.nova_in_cell(site, cell, name))
        argv += ["--config-file", site.config(name)]

    def launch() -> Process:
        started.unlink(missing_ok=True)
        return site.spawn(name, argv)

    return Service("nova", launch, started.exists)


def describe(site: Site, pythons: Mapping[str, Path]) -> dict[str, Service]:
    """Every process of the site's profile, by name."""
    python = {project: pythons.get(project, Path(sys.executable)) for project in config.SERVICES}
    found = {
        name: api(site, name, name, python[name], site.config(name))
        for name in ("keystone", "glance", "placement", "neutron")
    }
    nova, conf = python["nova"], site.config("nova")
    if not site.full:
        return found | {"nova-api": api(site, "nova-api", "nova", nova, conf, "nova-embedded")}

    for name in ("nova-api", "nova-api-2"):
        found[name] = api(site, name, "nova", nova, conf)
    for binary in ("conductor", "scheduler"):
        found[binary] = _nova_daemon(site, binary, binary, nova)
    for cell in site.cells[1:]:
        name = f"conductor-{cell}"
        found[name] = _nova_daemon(site, name, "conductor", nova, cell)
    for host, cell in site.computes.items():
        found[host] = _nova_daemon(site, host, "compute", nova, cell)
    launchers = {
        **{n: functools.partial(backends.start_mariadb, site, n) for n in backends.DATABASES},
        "epmd": functools.partial(backends.start_epmd, site),
        "rabbitmq": functools.partial(backends.start_rabbitmq, site),
    }
    if site.profile == "ovn":
        launchers |= {n: functools.partial(ovn.start_database, site, n) for n in ovn.DATABASES}
        northd = functools.partial(ovn.start_northd, site)
        found["ovn-northd"] = Service("backend", northd, ovn.northd_socket(site).exists)
    for name, launch in launchers.items():
        found[name] = Service("backend", launch, _listens(site, name))
    return found
