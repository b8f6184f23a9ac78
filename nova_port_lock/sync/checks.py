"""The checks of `nova-port-lock-status upgrade check`. Each failure names its fix."""

from __future__ import annotations

import functools
import importlib.metadata
from collections.abc import Callable, Iterator

from oslo_config import cfg
from oslo_upgradecheck import upgradecheck
from oslo_upgradecheck.upgradecheck import Code, Result

from nova_port_lock import api
from nova_port_lock.compute import conf as options
from nova_port_lock.compute import hooks, loader
from nova_port_lock.compute.hooks import upstream
from nova_port_lock.network.client import Neutron, Settings
from nova_port_lock.network.errors import NeutronError
from nova_port_lock.patching import UnsupportedUpstream
from nova_port_lock.sync import config, preconditions
from nova_port_lock.sync.errors import UsageError
from nova_port_lock.sync.repair import Repair
from nova_port_lock.sync.report import Action, SyncStatus
from nova_port_lock.text import printable

_RUN_SYNC = "Run nova-port-lock-sync."


def _release(conf: cfg.ConfigOpts) -> Result | None:
    upstream.check(hooks.HOOKS)
    version = importlib.metadata.version("nova")
    supported = upstream.SUPPORTED_MAJOR_VERSIONS
    if int(version.partition(".")[0]) in supported:
        return None
    return Result(
        Code.FAILURE,
        f"Nova {version} is not supported; this release supports Nova {supported[0]} to "
        f"{supported[-1]}. Install a release of nova-port-lock that supports yours.",
    )


def _loader(conf: cfg.ConfigOpts) -> Result | None:
    drivers = conf.oslo_messaging_notifications.driver
    if loader.DRIVER_NAME in drivers:
        return None
    fix = f"Give [oslo_messaging_notifications] a line of its own: driver = {loader.DRIVER_NAME}"
    if any(loader.DRIVER_NAME in driver.lower() for driver in drivers):
        return Result(Code.FAILURE, f"driver must be one exact name a line, not a list. {fix}")
    return Result(
        Code.WARNING,
        f"Nova doesn't load the hooks, so only nova-port-lock-sync writes locks. {fix}",
    )


def _limits(settings: Settings) -> Iterator[str]:
    """What the settings leave open. Each may be meant, so none is a warning."""
    if settings["port_protection"] != "enforce":
        yield "A lock doesn't protect ports until port_protection = enforce."
    if settings["path_protection"] != "enforce":
        yield "A lock doesn't hold routers, subnets or rules until path_protection = enforce."
    if settings["enforced_projects"] is not None:
        yield "Projects outside enforced_projects are only audited."
    if settings["tag_passes"] == "all":
        yield f"The tag {api.EXEMPT_TAG} passes an admin's lock too, unless tag_passes = owner."


def _extension(conf: cfg.ConfigOpts) -> Result:
    settings = Neutron.from_conf(conf).settings()
    modes = ", ".join(
        f"{name} = {' '.join(value) if isinstance(value, list) else value}"
        for name, value in settings.items()
        if value is not None and name not in ("version", "config_warnings")
    )
    summary = f"nova-port-lock {settings['version']}, {modes}."
    return Result(Code.SUCCESS, " ".join([summary, *_limits(settings)]))


def _options(conf: cfg.ConfigOpts) -> Result | None:
    found = [f"nova.conf: {warning}" for warning in options.warnings(conf)]
    try:
        settings = Neutron.from_conf(conf).settings()
        found += [f"neutron.conf: {warning}" for warning in settings["config_warnings"]]
    except NeutronError as error:
        found.append(f"neutron.conf was not checked: {error}")
    return Result(Code.WARNING, printable(" ".join(found))) if found else None


def _nova_account(conf: cfg.ConfigOpts, strict: bool) -> Result | None:
    neutron = Neutron.from_conf(conf)
    settings = neutron.settings()
    mode = "enforce" if strict else settings["in_use_protection"]
    if mode == "off":
        return Result(Code.SUCCESS, "Not needed while in_use_protection = off. --strict checks it.")
    if problem := neutron.problem_with_nova_account():
        return Result(
            Code.FAILURE if mode == "enforce" else Code.WARNING,
            f"in_use_protection can't tell an orphaned port from one in use: "
            f"{printable(problem)}. Correct [nova] in neutron.conf.",
        )
    return None


def _locks(conf: cfg.ConfigOpts) -> Result | None:
    neutron = Neutron.from_conf(conf)
    neutron.settings()
    report = Repair(neutron, dry_run=True).run()
    if missing := report.counts[Action.ADD]:
        return Result(Code.FAILURE, f"Locked servers with no port lock: {missing}. {_RUN_SYNC}")
    if report.errors:
        return Result(Code.FAILURE, f"{' '.join(report.errors)} Fix that and check again.")
    if report.unheld:
        return Result(Code.FAILURE, report.about_unheld)
    if report.unknown:
        return Result(
            Code.WARNING,
            f"Port locks that cover ports, but whose servers Nova has no record of: "
            f"{len(report.unknown)}. Check that [api_database] connection is this cloud's.",
        )
    if report.status is not SyncStatus.IN_SYNC:
        return Result(Code.WARNING, f"Some port locks are stale or out of date. {_RUN_SYNC}")
    return None


def _as_check(check: Callable[[cfg.ConfigOpts], Result | None]) -> Callable[[object], Result]:
    def run(commands: object) -> Result:
        try:
            with config.explained():
                return check(cfg.CONF) or Result(Code.SUCCESS)
        except (NeutronError, UnsupportedUpstream, UsageError) as error:
            return Result(Code.FAILURE, str(error))

    return run


class Checks(upgradecheck.UpgradeCommands):
    def __init__(self, strict: bool) -> None:
        super().__init__()
        self._upgrade_checks = (
            ("Nova release", _as_check(_release)),
            ("Loader", _as_check(_loader)),
            ("Neutron extension", _as_check(_extension)),
            ("Service role", _as_check(preconditions.check_service_role)),
            ("Service tokens", _as_check(preconditions.check_service_tokens)),
            ("Locked servers", _as_check(_locks)),
            ("Neutron's Nova account", _as_check(functools.partial(_nova_account, strict=strict))),
            ("Options", _as_check(_options)),
        )
