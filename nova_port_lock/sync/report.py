"""What one pass found and did."""

import collections
import dataclasses
import enum
from typing import NamedTuple

_SHOWN = 10


def abridged(items: list[str]) -> str:
    """How many there are, and the first few."""
    return f"{len(items)} ({', '.join(items[:_SHOWN])}{' ...' if items[_SHOWN:] else ''})"


class Action(enum.Enum):
    ADD = "add"
    UPDATE = "update"
    RELEASE = "release"


class Change(NamedTuple):
    action: Action
    server: str


class UnheldPort(NamedTuple):
    """A locked server's port that is in another project, where the lock doesn't reach."""

    server: str
    port: str


class SyncStatus(enum.IntEnum):
    """The values are the exit codes of nova-port-lock-sync."""

    IN_SYNC = 0
    MORE_TO_DO = 1
    ERROR = 2
    INCOMPLETE = 3
    # As from nova-manage.
    CRASHED = 255


@dataclasses.dataclass
class Report:
    dry_run: bool = False
    # The locked servers seen in Nova.
    locked: int = 0
    # What was changed or, in a dry run, would be.
    counts: collections.Counter[Action] = dataclasses.field(default_factory=collections.Counter)
    # Servers whose lock was left as it is, for want of proof.
    unverified: list[str] = dataclasses.field(default_factory=list)
    errors: list[str] = dataclasses.field(default_factory=list)
    limit_reached: bool = False
    # Those of the unverified that still have ports, though Nova has no record of them.
    unknown: list[str] = dataclasses.field(default_factory=list)
    # Servers whose change was under way when the pass stopped. It may have been made.
    unconfirmed: set[str] = dataclasses.field(default_factory=set)
    unheld: list[UnheldPort] = dataclasses.field(default_factory=list)

    @property
    def about_unheld(self) -> str:
        ports = abridged([f"{each.port} of server {each.server}" for each in self.unheld])
        return (
            f"Ports that are not locked, as their locked server is in another project: {ports}. "
            "Move each to its server's project, or replace it."
        )

    @property
    def status(self) -> SyncStatus:
        if self.errors or self.unverified or self.unheld:
            return SyncStatus.INCOMPLETE
        if self.limit_reached or (self.dry_run and self.counts):
            return SyncStatus.MORE_TO_DO
        return SyncStatus.IN_SYNC
