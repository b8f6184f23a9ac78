"""Start, reconfigure and stop a whole control plane."""

from __future__ import annotations

import contextlib
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import sqlalchemy as sa
from keystoneauth1 import exceptions

from sandbox import (
    SandboxError,
    backends,
    config,
    environment,
    galera,
    octavia,
    ovn,
    schemas,
    seed,
    services,
)
from sandbox.config import Config
from sandbox.libvirt import image, needs
from sandbox.processes import Process, Service
from sandbox.site import Site

_OUR_TABLES = ("port_locks", "port_lock_waivers", "address_locks", "port_lock_events")


class Cloud:
    def __init__(self, site: Site, pythons: Mapping[str, Path]) -> None:
        self.site = site
        self.processes: dict[str, Process] = {}
        self.keep_files = False
        self.pythons = dict.fromkeys(config.SERVICES, Path(sys.executable)) | dict(pythons)
        self._services = services.describe(site, self.pythons)
        self.overrides: dict[str, Config] = {}

    def names(self, *projects: str) -> list[str]:
        return [name for name, each in self._services.items() if each.project in projects]

    def start(self, *names: str) -> None:
        """Start those of the named processes that aren't running, side by side."""
        for name in names:
            if name not in self.processes or not self.processes[name].running:
                self.stop(name)
                self.processes[name] = self._services[name].launch()
        for name in names:
            self.processes[name].wait_until(self._services[name].ready)

    def stop(self, *names: str, grace: float = 0) -> None:
        for name in names:
            if name in self.processes:
                self.processes.pop(name).stop(grace)

    def restart(self, *names: str) -> None:
        self.stop(*names)
        self.start(*names)

    @contextlib.contextmanager
    def stopped(self, *names: str) -> Iterator[None]:
        self.stop(*names)
        try:
            yield
        finally:
            self.start(*names)

    def write_config(self, project: str, overrides: Config, path: Path | None = None) -> Path:
        """Write the project's usual configuration with overrides, in place by default."""
        if path is None:
            path = self.site.config(project)
            self.overrides[project] = overrides
        settings = config.merge(config.SERVICES[project](self.site), overrides)
        if project == "neutron" and self.site.ovn:
            settings = ovn.adapt(self.site, settings)
        config.write(path, settings)
        return path

    def configure(self, **overrides: Config) -> None:
        """Run each named project with these overrides, restarting it if they are new."""
        for project, wanted in overrides.items():
            if wanted != self.overrides[project]:
                self.stop(*self.names(project))
                self.write_config(project, wanted)
        self.start(*self.names(*overrides))

    def install(self, project: str, python: Path) -> None:
        """Give the project another virtualenv, which its processes take up when they restart."""
        self.pythons[project] = python
        self._services |= services.describe(self.site, self.pythons)

    @contextlib.contextmanager
    def daemons_with(self, overrides: Config, *names: str) -> Iterator[None]:
        """In this block, these computes and cell conductors read nova.conf with overrides."""
        site, python = self.site, self.pythons["nova"]
        path = self.write_config("nova", overrides, site.config(f"nova-on-{names[0]}"))
        usual = {name: self._services[name] for name in names}
        for name in names:
            binary = "compute" if name in site.computes else "conductor"
            cell = site.computes.get(name, name.removeprefix("conductor-"))
            self._services[name] = services.nova_daemon(site, name, binary, python, path, cell)
        try:
            self.restart(*names)
            yield
        finally:
            self._services |= usual
            self.restart(*names)

    def computes_with(self, overrides: Config) -> contextlib.AbstractContextManager[None]:
        return self.daemons_with(overrides, *self.site.computes)

    @contextlib.contextmanager
    def extra_api(
        self, name: str, project: str, overrides: Config, python: Path | None = None
    ) -> Iterator[str]:
        """One more API process on the same databases, outside the catalog. Yields its URL."""
        path = self.write_config(project, overrides, self.site.config(name))
        service = services.api(self.site, name, project, python or self.pythons[project], path)
        self._services[name] = Service("extra", service.launch, service.ready)
        try:
            self.start(name)
            yield self.site.url(name)
        finally:
            self.stop(name)
            del self._services[name]

    def database(self, name: str) -> sa.engine.Engine:
        return sa.create_engine(self.site.database_url(name), poolclass=sa.pool.NullPool)

    def client_environment(self, user: str) -> dict[str, str]:
        """The variables that make `openstack` act as `user`."""
        return {f"OS_{k.upper()}": v for k, v in seed.credentials(self.site, user).items()}

    def major_version(self, project: str) -> int:
        return int(environment.version(project, self.pythons[project]).partition(".")[0])

    def _drop_our_tables(self) -> None:
        with self.database("neutron").begin() as connection:
            for name in (*_OUR_TABLES, "alembic_version_nova_port_lock"):
                connection.exec_driver_sql(f"DROP TABLE {name}")

    def boot(
        self, overrides: Mapping[str, Config], report: Callable[[str], None], table: bool = True
    ) -> None:
        site = self.site
        for project in config.SERVICES:
            self.write_config(project, overrides.get(project, {}))
        if not schemas.restore(site, self.pythons):
            report("Creating the databases (first start only)")
            schemas.create(site, self.pythons)
            schemas.save(site, self.pythons)
        report("Starting Keystone, Glance, Placement, Neutron and Nova")
        if site.full:
            # Before RabbitMQ, which would otherwise start an epmd that we can't stop.
            self.start("epmd")
        if site.profile == "galera":
            galera.clone(site)
            self.start(galera.NODE_A)
        self.start(*self.names("backend"))
        if not table:
            self._drop_our_tables()
        if site.ovn:
            ovn.register_hosts(site)
        self.start(*self.names("keystone", "glance", "placement", "neutron"))
        try:
            seed.identity(site)
            if self.major_version("neutron") < 26:
                # Its policy lets no mere service set a port's device_id, so no server would boot.
                for account in ("nova", "octavia"):
                    seed.set_roles(site, account, ["admin", *seed.ACCOUNTS[account][1]])
            seed.cells(site)
            self.start(*self.names("nova"))
            seed.resources(site)
            if site.profile == "octavia":
                report("Starting Octavia")
                octavia.install(site, self.pythons["nova"])
                self.start(*self.names("octavia"))
        except exceptions.HttpError as error:
            name = next(n for n in self.processes if f":{site.port(n)}/" in str(error.url))
            raise self.processes[name].failure(f"answered {error.http_status}") from error


def _check_installed(profile: str, nova: Path) -> None:
    if profile == "galera":
        galera.check_installed()
    if profile == "octavia":
        octavia.check_installed(nova)
    if profile == "libvirt":
        needs.check_host()
        needs.bindings(nova)
        image.prepare()
    if profile != "embedded":
        for name in backends.PROGRAMS + ovn.programs(profile):
            backends.program(name)
    elif int(environment.version("nova", nova).partition(".")[0]) < 33:
        raise SandboxError("Before 2026.1, Nova can't run in one process. Use --profile full.")


def new_root() -> Path:
    return Path(tempfile.mkdtemp(prefix="port-lock-"))


@contextlib.contextmanager
def closing(cloud: Cloud) -> Iterator[None]:
    """Stop the cloud after this block, and delete its files unless something failed."""
    try:
        yield
    except Exception:
        cloud.keep_files = True
        raise
    finally:
        cloud.stop(*reversed(cloud.processes))
        if not cloud.keep_files:
            shutil.rmtree(cloud.site.root, ignore_errors=True)


@contextlib.contextmanager
def running(
    profile: str = "embedded",
    overrides: Mapping[str, Config] | None = None,
    pythons: Mapping[str, Path] | None = None,
    report: Callable[[str], None] = lambda step: None,
    table: bool = True,
) -> Iterator[Cloud]:
    """A new cloud.

    `pythons` names another interpreter for some projects, which may hold another release.
    With `table=False`, Neutron's database has never seen our migration.
    """
    _check_installed(profile, (pythons or {}).get("nova", Path(sys.executable)))
    cloud = Cloud(Site(new_root(), profile), pythons or {})
    with closing(cloud):
        cloud.boot(overrides or {}, report, table)
        yield cloud
