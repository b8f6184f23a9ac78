"""Run nova-BINARY and touch a file once it serves: nova_daemon.py BINARY FILE ARGS."""

import importlib
import sys
from pathlib import Path
from typing import Any

from sandbox.inside import collector, stack


def _enable_between_updates() -> None:
    """Stock Nova's periodic update can mark a host as disabled again just after it is enabled.

    The scheduler then shuns the host for a minute. So the change waits for the update's lock.
    """
    from nova import utils
    from nova.compute import manager, resource_tracker

    in_turn = utils.synchronized(resource_tracker.COMPUTE_RESOURCE_SEMAPHORE, fair=True)
    compute = manager.ComputeManager
    compute._update_compute_provider_status = in_turn(compute._update_compute_provider_status)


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
        if "nova.compute.manager" in sys.modules:
            sys.exit("Imported before nova.conf is read, Nova's manager ignores its intervals.")
    start = service.Service.start

    def start_and_tell(self: Any) -> None:
        if binary == "compute":
            _enable_between_updates()
        start(self)
        collector.resume()
        Path(started).touch()

    service.Service.start = start_and_tell
    command.main()


if __name__ == "__main__":
    main()
