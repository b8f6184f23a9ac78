"""A live waiver, as the gate sees it."""

from __future__ import annotations

from typing import NamedTuple


class Waiver(NamedTuple):
    id: str
    resource_type: str
    # None for the cloud, as is project_id.
    resource_id: str | None
    project_id: str | None
    # None allows anything.
    allow: frozenset[str] | None
    granted_by: str
    # None for anyone.
    user_id: str | None

    @property
    def passes_admins_locks(self) -> bool:
        """One that leaves a whole project out mustn't void a quarantine that is made later."""
        is_blanket = self.user_id is None and self.resource_type in ("project", "cloud")
        return self.granted_by == "admin" and not is_blanket

    @property
    def resource(self) -> tuple[str, str | None]:
        return self.resource_type, self.resource_id
