"""Run nova-BINARY and touch a file once it serves: nova_daemon.py BINARY FILE ARGS."""

import importlib
import sys
from pathlib import Path
from typing import Any

from sandbox.inside import collector, stack


def main() -> None:
    binary, started = sys.argv[1:3]
    sys.argv[:3] = [f"nova-{binary}"]
    collector.pause()
    stack.give_threads_room()
    # First, as it chooses between eventlet and threads.
    command = importlib.import_module(f"nova.cmd.{binary}")
    from nova import service

    if binary == "compute":
        from sandbox.inside import hypervisor

        hypervisor.register()
    start = service.Service.start

    def start_and_tell(self: Any) -> None:
        start(self)
        collector.resume()
        Path(started).touch()

    service.Service.start = start_and_tell
    command.main()


if __name__ == "__main__":
    main()
