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

    @property
    def resource(self) -> tuple[str, str | None]:
        return self.resource_type, self.resource_id
