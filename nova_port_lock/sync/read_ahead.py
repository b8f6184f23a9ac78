"""Let Nova's database read the next page while Neutron writes this one."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from typing import TypeVar

_T = TypeVar("_T")


def _fetch(items: Iterator[_T]) -> Future[list[_T]]:
    future: Future[list[_T]] = Future()

    def run() -> None:
        try:
            future.set_result(list(itertools.islice(items, 1)))
        except Exception as error:
            future.set_exception(error)

    # Not an executor, whose threads are joined at exit: Ctrl-C would wait for a cell that hangs.
    threading.Thread(target=run, daemon=True).start()
    return future


def one_ahead(items: Iterator[_T]) -> Iterator[_T]:
    """The same items, and any error in its turn. Each is fetched while the one before is used."""
    pending = _fetch(items)
    while fetched := pending.result():
        pending = _fetch(items)
        yield from fetched
