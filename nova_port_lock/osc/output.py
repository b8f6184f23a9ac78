"""Cells and tables in which a user's text stays text."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterable, Mapping, Sequence

from nova_port_lock.text import printable

Row = dict[str, object]
# What cliff expects of a command: headings and rows, or names and values.
Table = tuple[Sequence[str], list[list[object]]]
Fields = tuple[Sequence[str], Sequence[object]]

# Where a spreadsheet would start a formula. It may split a line at any comma or semicolon.
_FORMULA = re.compile(r'(?:^|(?<=[,;]))(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])')
# What a shell acts on within double quotes. cliff escapes only the quote itself.
_EXPANSION = re.compile(r"[\\$`]")


def noun(kind: str) -> str:
    return kind.replace("floatingip", "floating IP").replace("_", " ")


def is_exact(args: argparse.Namespace) -> bool:
    """Whether the format is one for programs, which escapes any text by itself."""
    return args.formatter in ("json", "yaml")


def _cell(value: object, args: argparse.Namespace) -> object:
    """A list becomes a line for each item."""
    if is_exact(args) or not isinstance(value, (str, list, type(None))):
        return value
    lines = value if isinstance(value, list) else [value]
    text = "\n".join("" if line is None else printable(str(line)) for line in lines)
    if args.formatter == "csv":
        return _FORMULA.sub("'", text)
    return _EXPANSION.sub(r"\\\g<0>", text) if args.formatter == "shell" else text


def fields(row: Mapping[str, object], args: argparse.Namespace) -> Fields:
    names = sorted(row)
    return names, [_cell(row[name], args) for name in names]


def table(
    headings: Mapping[str, str], rows: Iterable[Mapping[str, object]], args: argparse.Namespace
) -> Table:
    """`headings` are by the keys of the rows."""
    return list(headings.values()), [[_cell(row[key], args) for key in headings] for row in rows]
