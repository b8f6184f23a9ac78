"""Run a whole sandbox in namespaces of its own. Standard library only.

Neutron's agents make devices, named namespaces and daemons wherever they run. In here the kernel
removes all of them at the end, and no packet can leave.
"""

import os
import socket
from collections.abc import Sequence

_UNSHARE = ["unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]
# The shell stays as process 1, to reap the daemons. The agents' sysctl and ip read /sys.
_SET_UP = """
set -e
mount -t tmpfs tmpfs /run
mount -t sysfs sysfs /sys
PATH=$PATH:/usr/sbin ip link set lo up
SANDBOX_ISOLATED=1 "$@"
exit
"""


def wrap(argv: Sequence[str]) -> list[str]:
    return [*_UNSHARE, "sh", "-c", _SET_UP, "sandbox", *argv]


def is_isolated() -> bool:
    return "SANDBOX_ISOLATED" in os.environ and len(socket.if_nameindex()) == 1
