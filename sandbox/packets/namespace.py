"""Network namespaces that end with this process, and have no link to the host's network."""

import contextlib
import ctypes
import os
import subprocess
from collections.abc import Iterator

from sandbox import SandboxError
from sandbox.backends import program

_CLONE_NEWNET = 0x40000000
_OF_THIS_THREAD = "/proc/thread-self/ns/net"
# Python has os.setns and os.unshare from 3.12 only.
_libc = ctypes.CDLL(None, use_errno=True)


def _check(result: int) -> None:
    if result:
        raise SandboxError(
            f"Can't use network namespaces: {os.strerror(ctypes.get_errno())}. "
            "This profile needs root, and in a container also CAP_SYS_ADMIN."
        )


@contextlib.contextmanager
def _returning() -> Iterator[None]:
    with open(_OF_THIS_THREAD) as home:
        try:
            yield
        finally:
            _check(_libc.setns(home.fileno(), _CLONE_NEWNET))


@contextlib.contextmanager
def entered(descriptor: int) -> Iterator[None]:
    """Sockets, threads and processes that this thread makes in the block belong to that one."""
    with _returning():
        _check(_libc.setns(descriptor, _CLONE_NEWNET))
        yield


def run(name: str, *args: object, script: str = "") -> str:
    """The output of a short command, which must succeed. `script` is its input."""
    argv = [program(name), *map(str, args)]
    result = subprocess.run(argv, input=script, capture_output=True, text=True, timeout=150)
    if result.returncode:
        raise SandboxError(f"This command failed: {' '.join(argv)}\n{script}\n{result.stderr}")
    return result.stdout


class Namespace:
    def __init__(self) -> None:
        with _returning():
            _check(_libc.unshare(_CLONE_NEWNET))
            self._descriptor = os.open(_OF_THIS_THREAD, os.O_RDONLY)

    @property
    def path(self) -> str:
        """How another process names it."""
        return f"/proc/{os.getpid()}/fd/{self._descriptor}"

    def entered(self) -> contextlib.AbstractContextManager[None]:
        return entered(self._descriptor)

    def ip(self, *commands: str) -> None:
        with self.entered():
            run("ip", "-batch", "-", script="\n".join(commands))

    def close(self) -> None:
        os.close(self._descriptor)
