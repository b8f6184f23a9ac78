"""What one pass found and did."""

import collections
import dataclasses
import enum
from typing import NamedTuple


class Action(enum.Enum):
    ADD = "add"
    UPDATE = "update"
    RELEASE = "release"


class Change(NamedTuple):
    action: Action
    server: str


class Status(enum.IntEnum):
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

    @property
    def status(self) -> Status:
        if self.errors or self.unverified:
            return Status.INCOMPLETE
        if self.limit_reached or (self.dry_run and self.counts):
            return Status.MORE_TO_DO
        return Status.IN_SYNC
