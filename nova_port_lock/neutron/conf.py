"""The [port_lock] options of neutron.conf."""

from __future__ import annotations

import dataclasses
import enum

from neutron_lib.api import attributes
from oslo_config import cfg
from oslo_log import log
from oslo_utils import uuidutils

from nova_port_lock import api, options

LOG = log.getLogger(__name__)

DEVICE_ATTRIBUTES = frozenset({"device_id", "device_owner"})
_DEFAULT_WRITABLE = ["name", "description", "data_plane_status"]


class Mode(str, enum.Enum):
    OFF = "off"
    AUDIT = "audit"
    ENFORCE = "enforce"


class TagPasses(str, enum.Enum):
    ALL = "all"
    OWNER = "owner"
    NONE = "none"


def _mode(name: str, default: str, help: str, off: str, enforce: str) -> cfg.Opt:
    audit = "Change no answer, and log each request that enforce would refuse."
    choices = [("off", off), ("audit", audit), ("enforce", enforce)]
    return cfg.StrOpt(
        name, choices=choices, ignore_case=True, default=default, mutable=True, help=help
    )


OPTIONS = [
    _mode(
        "port_protection",
        default="enforce",
        help="Whether a lock protects the server's ports, their trunks and their floating IPs.",
        off="A lock doesn't protect the server's ports.",
        enforce="Refuse to delete or change a locked server's ports.",
    ),
    _mode(
        "path_protection",
        default="enforce",
        help="Whether a lock also holds the networks, subnets, routers and security group "
        "rules of its own project that the server uses.",
        off="A lock holds the server's ports, their trunks and floating IPs only.",
        enforce="Refuse to change what a locked server's traffic depends on.",
    ),
    _mode(
        "in_use_protection",
        default="off",
        help="Whether to protect a port that is attached to any server, locked or not.",
        off="Protect the ports of locked servers only.",
        enforce="Refuse to delete an attached port, or to take it from its server.",
    ),
    cfg.ListOpt(
        "enforced_projects",
        mutable=True,
        help="The ids of the projects in a pilot. If any is listed, every other project gets "
        "audit wherever a mode says enforce.",
    ),
    cfg.StrOpt(
        "tag_passes",
        choices=[
            ("all", "The tag passes every lock, an admin's quarantine included."),
            ("owner", "It passes an owner's lock, but not an admin's."),
            ("none", "It passes no lock. It still lifts in_use_protection."),
        ],
        ignore_case=True,
        default="owner",
        mutable=True,
        help="Whose locks the tag lock-exempt passes.",
    ),
    cfg.IntOpt(
        "waiver_retention_days",
        default=400,
        min=0,
        max=36500,
        mutable=True,
        help="For how many days a waiver stays on record after it has ended.",
    ),
    cfg.IntOpt(
        "event_retention_days",
        default=90,
        min=1,
        max=36500,
        mutable=True,
        help="For how many days the history keeps a refusal, or a request that passed a lock.",
    ),
    cfg.ListOpt(
        "writable_attributes",
        default=_DEFAULT_WRITABLE,
        mutable=True,
        help="The attributes that users may still change on a locked port. "
        "Tags are always free. device_id and device_owner can't be listed.",
    ),
    cfg.Opt(
        "service_roles",
        type=options.RoleNames(),
        default=[api.SERVICE_ROLE],
        mutable=True,
        help="A request passes all but address locks if its token or its service token holds "
        "one of these roles. Nova's accounts must hold one.",
    ),
]


def list_opts() -> list[tuple[str, list[cfg.Opt]]]:
    return [(options.GROUP, list(OPTIONS))]


def plain_id(project_id: str | None) -> str:
    """The id as Keystone spells a UUID."""
    return (project_id or "").lower().replace("-", "")


@dataclasses.dataclass(frozen=True)
class Settings:
    """The options' values at one moment, so that a reload never splits a decision."""

    port_protection: Mode
    path_protection: Mode
    in_use_protection: Mode
    # None for all.
    enforced_projects: frozenset[str] | None
    tag_passes: TagPasses
    waiver_retention_days: int
    event_retention_days: int
    writable_attributes: frozenset[str]
    service_roles: frozenset[str]

    def enforces(self, project_id: str | None) -> bool:
        """False for a project that gets `audit` wherever a mode says `enforce`."""
        return self.enforced_projects is None or plain_id(project_id) in self.enforced_projects

    @property
    def modes(self) -> dict[str, str]:
        names = ("in_use_protection", "path_protection", "port_protection", "tag_passes")
        return {name: getattr(self, name).value for name in names}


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
    return frozenset(map(plain_id, projects)) or None


def _read(conf: cfg.ConfigOpts) -> Settings:
    options.read_all(conf, OPTIONS)
    group = conf[options.GROUP]
    if _names(group.writable_attributes) & DEVICE_ATTRIBUTES:
        raise ValueError(
            "Remove device_id and device_owner from [port_lock] writable_attributes: "
            "changing either would lift the lock."
        )
    return Settings(
        port_protection=Mode(group.port_protection.lower()),
        path_protection=Mode(group.path_protection.lower()),
        in_use_protection=Mode(group.in_use_protection.lower()),
        enforced_projects=_projects(group.enforced_projects or []),
        tag_passes=TagPasses(group.tag_passes.lower()),
        waiver_retention_days=group.waiver_retention_days,
        event_retention_days=group.event_retention_days,
        writable_attributes=_names(group.writable_attributes),
        service_roles=_names(group.service_roles),
    )


class LiveSettings:
    """The last valid settings, so that a bad reload can't fail every request."""

    def __init__(self, conf: cfg.ConfigOpts) -> None:
        conf.register_opts(OPTIONS, options.GROUP)
        self._load(conf)
        conf.register_mutate_hook(self._reload)

    def _load(self, conf: cfg.ConfigOpts) -> None:
        self.current = _read(conf)
        self._unknown_options = options.unknown(conf, OPTIONS)

    def _reload(self, conf: cfg.ConfigOpts, changes: object) -> None:
        try:
            self._load(conf)
        except ValueError as error:
            LOG.error("Keeping the previous [port_lock] settings: %s", error)
        else:
            self.log("Reloaded [port_lock]:")

    def warnings(self) -> list[str]:
        """A sentence for each name in the config that has no effect."""
        # No error: an attribute may belong to an extension that is off for now.
        known = {*attributes.RESOURCES["ports"], *_DEFAULT_WRITABLE}
        return self._unknown_options + [
            f"[port_lock] writable_attributes lists {name!r}, which is not an attribute of "
            f"ports here, and has no effect.{options.suggestion(name, known)}"
            for name in sorted(self.current.writable_attributes - known)
        ]

    def log(self, occasion: str) -> None:
        for warning in self.warnings():
            LOG.warning("%s", warning)
        shown = self.current.modes
        if projects := self.current.enforced_projects:
            shown["enforced_projects"] = ",".join(sorted(projects))
        LOG.info("%s %s", occasion, ", ".join(f"{name} = {shown[name]}" for name in shown))
