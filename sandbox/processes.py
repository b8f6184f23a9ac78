"""Child processes that can't outlive the sandbox."""

import contextlib
import dataclasses
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from sandbox import SandboxError

# Each child leads a process group with a watcher in it. When our end of the
# pipe closes, even because we were killed, the watcher ends that group. No
# process id is ever stored, so a reused one can't be signalled by mistake.
_WATCHED = 'exec 3<&0; (read _ <&3; kill -KILL 0) & exec "$@" 3<&- </dev/null'


class Process:
    def __init__(
        self, name: str, argv: Sequence[object], env: Mapping[str, str], logs: Path
    ) -> None:
        self.name = name
        self.log = logs / f"{name}.log"
        with self.log.open("ab") as log:
            self._child = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHED, name, *map(str, argv)],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=subprocess.STDOUT,
                env=env,
                cwd=logs,
                start_new_session=True,
            )

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    def signal(self, number: int) -> None:
        self._child.send_signal(number)

    def wait_until(self, ready: Callable[[], object], timeout: float = 240) -> None:
        deadline = time.monotonic() + timeout
        while not ready():
            if not self.running:
                raise self.failure(f"exited with status {self._child.returncode}")
            if time.monotonic() > deadline:
                raise self.failure(f"was not ready after {timeout:g} s")
            time.sleep(0.1)

    def finish(self) -> None:
        """Wait for a one-off command, which must succeed."""
        try:
            status = self._child.wait()
        finally:
            self.stop()
        if status:
            raise self.failure(f"exited with status {status}")

    def stop(self, grace: float = 0) -> None:
        if grace and self.running:
            self._child.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(grace)
        if self.running:
            # Also ends a paused process, whose watcher would still run.
            os.killpg(self._child.pid, signal.SIGKILL)
        assert self._child.stdin is not None
        self._child.stdin.close()
        self._child.wait()

    def failure(self, what: str) -> SandboxError:
        tail = self.log.read_text(errors="replace").splitlines()[-40:]
        return SandboxError("\n".join([f"{self.name} {what}. End of {self.log}:", *tail]))


@dataclasses.dataclass(frozen=True)
class Service:
    """How to launch a process, and how to tell that it is ready."""

    # What the process belongs to: "backend", "octavia", or a key of config.SERVICES.
    project: str
    launch: Callable[[], Process]
    ready: Callable[[], bool]
