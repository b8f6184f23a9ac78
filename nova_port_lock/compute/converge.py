"""Make Neutron's locks equal Nova's, while both keep changing.

Whoever writes to Neutron reads Nova afterwards, and goes on if it moved. So
the last writer always leaves the truth, and no lock between writers is needed.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Optional

from nova_port_lock.api import Lock
from nova_port_lock.network.client import Neutron

# By server id: its lock, or None if it is known to be unlocked or gone.
# A server that is left out is one about which nothing is proved.
States = Mapping[str, Optional[Lock]]
Reader = Callable[[Collection[str]], States]

_MAX_ROUNDS = 100


def converge(neutron: Neutron, read_nova: Reader, wanted: States) -> set[str]:
    """Start from `wanted`, a recent reading of Nova. Returns the servers left unsettled."""
    unsettled: set[str] = set()
    for _ in range(_MAX_ROUNDS):
        if not wanted:
            break
        # Written even if Neutron has it already: the new revision is what
        # stops a release that read Nova before this lock.
        neutron.lock([lock for lock in wanted.values() if lock is not None])
        kept = _release(neutron, read_nova, [id_ for id_ in wanted if wanted[id_] is None])
        now = read_nova(wanted.keys())
        unsettled |= wanted.keys() - now.keys()
        wanted = {id_: state for id_, state in now.items() if state != wanted[id_] or id_ in kept}
    return unsettled | wanted.keys()


def _release(neutron: Neutron, read_nova: Reader, ids: Collection[str]) -> set[str]:
    """Compare and delete. Returns the servers whose locks had to stay.

    The revision is read before Nova is. A lock made after that reading has
    another revision, so a race or a crash never lifts it.
    """
    rows = neutron.find(ids)
    now = read_nova(rows.keys()) if rows else {}
    kept = set()
    for server_id, (_, revision) in rows.items():
        free = server_id in now and now[server_id] is None
        if not (free and neutron.unlock(server_id, revision)):
            kept.add(server_id)
    return kept
