"""Importing Nova is most of a command's time."""

import contextlib
import gc
import os
from collections.abc import Iterator


@contextlib.contextmanager
def faster() -> Iterator[None]:
    """Imports in this block take about a third less."""
    # Nova's libraries import eventlet, which would load a resolver that we never use.
    os.environ.setdefault("EVENTLET_NO_GREENDNS", "yes")
    # What an import makes lives on, so the collector has nothing to find in it, now or later.
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
