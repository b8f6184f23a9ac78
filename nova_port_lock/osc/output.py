"""Cells and tables in which a user's text stays text. Internal."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Mapping
from typing import Any

from nova_port_lock.text import printable

# These escape control characters themselves; the other formats would print them.
EXACT_FORMATS = ("json", "yaml")


def noun(kind: str) -> str:
    return kind.replace("floatingip", "floating IP").replace("_", " ")


def cells(body: Mapping[str, Any], args: argparse.Namespace) -> dict[str, Any]:
    if args.formatter in EXACT_FORMATS:
        return dict(body)
    return {key: _for_a_terminal(key, value) for key, value in body.items()}


def _for_a_terminal(key: str, value: object) -> object:
    if value is None and key.endswith(("reason", "name")):
        return ""
    return printable(value) if isinstance(value, str) else value


def table(
    headings: Mapping[str, str], bodies: Iterable[Mapping[str, Any]], args: argparse.Namespace
) -> tuple[list[str], list[list[Any]]]:
    """`headings` are by the keys of the bodies."""
    shown = (cells(body, args) for body in bodies)
    return list(headings.values()), [[body[key] for key in headings] for body in shown]
