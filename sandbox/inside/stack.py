"""Give Python's frame stack room, so that it isn't mapped and unmapped all the time.

From 3.11, CPython frees a 16 KiB piece of that stack whenever a call returns across its
edge. A Neutron request does so thousands of times. That takes up to a quarter of its time,
and how much depends on the depth of the calls, which would bias a benchmark of a wrapper.
"""

import threading
from collections.abc import Callable
from typing import Any

# Just over half of a 1 MiB piece. The other half is left for the frames below.
_WORDS = 70_000


def with_room(function: Callable[..., Any]) -> Callable[..., Any]:
    def large_frame(*args: Any) -> Any:
        return function(*args)

    large_frame.__code__ = large_frame.__code__.replace(co_stacksize=_WORDS)
    return large_frame


def give_threads_room() -> None:
    thread: Any = threading.Thread
    thread._bootstrap_inner = with_room(thread._bootstrap_inner)
