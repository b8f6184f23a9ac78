"""How the sandbox's commands report progress and end."""

import contextlib
import signal
import sys
from collections.abc import Iterator

from sandbox import SandboxError


def say(text: str = "") -> None:
    print(text, flush=True)


@contextlib.contextmanager
def clean_exit() -> Iterator[None]:
    """End without a traceback on Ctrl-C, SIGTERM or a sandbox failure."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        say("\nStopped.")
        sys.exit(130)
    except SandboxError as error:
        sys.exit(str(error))
