"""The [port_lock] options of neutron.conf."""

from __future__ import annotations

from typing import Any

from neutron_lib.api import attributes
from oslo_config import cfg, types
from oslo_log import log
from oslo_utils import uuidutils

from nova_port_lock import api, options
from nova_port_lock.neutron import rules
from nova_port_lock.options import RoleNames

LOG = log.getLogger(__name__)

GROUP = options.GROUP
_DEFAULT_WRITABLE = ["name", "description", "data_plane_status"]

OPTIONS = [
    cfg.ListOpt(
        "writable_attributes",
        default=_DEFAULT_WRITABLE,
        mutable=True,
        help="The attributes that users may still change on a locked port. "
        "Tags are always free. device_id and device_owner can't be listed.",
    ),
    cfg.Opt(
        "service_roles",
        type=RoleNames(),
        default=[api.SERVICE_ROLE],
        mutable=True,
        help="A request passes every guard if its token or its service token holds "
        "one of these roles. Nova's accounts must hold one.",
    ),
    cfg.Opt(
        "in_use_protection",
        type=types.String(
            ignore_case=True,
            choices=[
                ("off", "Protect the ports of locked servers only."),
                ("audit", "Change no answer, and log each request that enforce would refuse."),
                ("enforce", "Refuse to delete an attached port, or to take it from its server."),
            ],
        ),
        default="off",
        mutable=True,
        help="Whether to protect a port that is attached to any server, locked or not.",
    ),
    cfg.Opt(
        "path_protection",
        type=types.String(
            ignore_case=True,
            choices=[
                ("off", "A lock holds the server's ports, their trunks and floating IPs only."),
                ("audit", "Change no answer, and log each request that enforce would refuse."),
                ("enforce", "Refuse to change what a locked server's traffic depends on."),
            ],
        ),
        default="enforce",
        mutable=True,
        help="Whether a lock also holds the networks, subnets, routers and security group "
        "rules of its own project that the server uses.",
    ),
    cfg.Opt(
        "port_protection",
        type=types.String(
            ignore_case=True,
            choices=[
                ("off", "A lock doesn't protect the server's ports."),
                ("audit", "Change no answer, and log each request that enforce would refuse."),
                ("enforce", "Refuse to delete or change a locked server's ports."),
            ],
        ),
        default="enforce",
        mutable=True,
        help="Whether a lock protects the server's ports, their trunks and their floating IPs.",
    ),
    cfg.ListOpt(
        "enforced_projects",
        mutable=True,
        help="The ids of the projects in a pilot. If any is listed, every other project gets "
        "audit wherever a mode says enforce.",
    ),
    cfg.Opt(
        "tag_passes",
        type=types.String(
            ignore_case=True,
            choices=[
                ("all", "The tag passes every lock."),
                ("owner", "It passes an owner's lock, but not an admin's."),
                ("none", "It passes no lock. It still lifts in_use_protection."),
            ],
        ),
        default="owner",
        mutable=True,
        help="Whose locks the tag lock-exempt passes. With all, an owner can tag their way past "
        "an admin's quarantine.",
    ),
    cfg.IntOpt(
        "waiver_retention_days",
        default=400,
        min=0,
        max=36500,
        mutable=True,
        help="For how many days a waiver stays on record after it has ended.",
    ),
]


def list_opts() -> list[tuple[str, list[cfg.Opt]]]:
    return [(GROUP, list(OPTIONS))]


def _names(values: list[str]) -> frozenset[str]:
    return frozenset(value.strip().lower() for value in values if value.strip())


def _projects(values: list[str]) -> frozenset[str] | None:
    """Anything but an id would match no project, and so leave it unprotected."""
    projects = _names(values)
    for project in sorted(projects):
        if not uuidutils.is_uuid_like(project):
            raise ValueError(
                f"[port_lock] enforced_projects has {project!r}, which is no project's id. To "
                "enforce for all, remove the option. Otherwise list ids from `openstack project "
                "list`, with commas between them, and put a comment on a line of its own."
            )
    return frozenset(map(rules.plain_id, projects)) or None


def _read(conf: cfg.ConfigOpts) -> rules.Settings:
    options.read_all(conf, OPTIONS)
    group = conf[GROUP]
    settings = rules.Settings(
        _names(group.writable_attributes),
        _names(group.service_roles),
        rules.Mode(group.in_use_protection.lower()),
        rules.Mode(group.path_protection.lower()),
        rules.Mode(group.port_protection.lower()),
        _projects(group.enforced_projects or []),
        rules.TagPasses(group.tag_passes.lower()),
        group.waiver_retention_days,
    )
    if settings.writable & rules.DEVICE_ATTRIBUTES:
        raise ValueError(
            "Remove device_id and device_owner from [port_lock] writable_attributes: "
            "changing either would lift the lock."
        )
    return settings


class LiveSettings:
    """The last valid settings, so that a bad reload can't fail every request."""

    def __init__(self, conf: cfg.ConfigOpts) -> None:
        conf.register_opts(OPTIONS, GROUP)
        self.current = _read(conf)
        self._unknown_options = options.unknown(conf, OPTIONS)
        conf.register_mutate_hook(self._reload)

    def _reload(self, conf: cfg.ConfigOpts, changes: Any) -> None:
        try:
            self.current = _read(conf)
            self._unknown_options = options.unknown(conf, OPTIONS)
        except ValueError as error:
            LOG.error("Keeping the previous [port_lock] settings: %s", error)
        else:
            self.log_warnings()
            LOG.info("Reloaded [port_lock]: %s", self.describe_modes())

    def describe_modes(self) -> str:
        current = self.current
        shown = {**current.modes, "tag_passes": current.tag_passes.value}
        if current.enforced_projects:
            shown["enforced_projects"] = ",".join(sorted(current.enforced_projects))
        return ", ".join(f"{name} = {value}" for name, value in shown.items())

    def warnings(self) -> list[str]:
        """A sentence for each name in the config that has no effect."""
        # No error: an attribute may belong to an extension that is off for now.
        known = {*attributes.RESOURCES["ports"], *_DEFAULT_WRITABLE}
        return self._unknown_options + [
            f"[port_lock] writable_attributes lists {name!r}, which is not an attribute of "
            f"ports here, and has no effect.{options.suggestion(name, known)}"
            for name in sorted(self.current.writable - known)
        ]

    def log_warnings(self) -> None:
        for warning in self.warnings():
            LOG.warning("%s", warning)
