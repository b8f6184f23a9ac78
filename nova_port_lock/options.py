"""The option type that both halves share."""

from typing import Any

from oslo_config import types


class RoleNames(types.List):
    """Keystone roles. A list that could match no role would have Nova itself refused."""

    def __call__(self, value: Any) -> list[str]:
        names: list[str] = [name for name in super().__call__(value) if name]
        if any(" #" in name for name in names):
            raise ValueError(
                "Move the comment to a line of its own: it would be read as part of a role's name."
            )
        if not names:
            raise ValueError("It is empty, so Nova itself would be refused.")
        return names
