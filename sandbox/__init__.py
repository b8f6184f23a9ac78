"""A real OpenStack control plane on loopback, for the demo and the tests."""

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
CACHE = CHECKOUT / ".sandbox"


class SandboxError(Exception):
    """The sandbox can't go on; the message says why."""
