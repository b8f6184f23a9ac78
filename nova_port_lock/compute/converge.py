"""Make Neutron's locks equal Nova's, while both keep changing.

Whoever writes a lock reads Nova afterwards, and goes on if it moved. Whoever
deletes one reads Nova first, and names the revision that it had before that.
So the last writer always leaves the truth, and writers needn't exclude each other.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Optional

from nova_port_lock.api import Lock
from nova_port_lock.network.client import Neutron

# By server id: its lock, or None if it is known to be unlocked or gone.
# A server that is left out is one about which nothing is proved.
States = Mapping[str, Optional[Lock]]
Reader = Callable[[Collection[str]], States]

_MAX_ROUNDS = 100


def converge(
    neutron: Neutron, read_nova: Reader, wanted: States, written: set[str] | None = None
) -> set[str]:
    """Start from `wanted`, a recent reading of Nova. Returns the servers left unsettled.

    `written` gets each server whose write Neutron has confirmed, even if a later step fails.
    """
    written = set() if written is None else written
    unsettled: set[str] = set()
    for _ in range(_MAX_ROUNDS):
        if not wanted:
            break
        # Written even if Neutron has it already: the new revision is what
        # stops a release that read Nova before this lock.
        locks = [lock for lock in wanted.values() if lock is not None]
        neutron.lock(locks)
        written.update(lock.device_id for lock in locks)
        free = [id_ for id_ in wanted if wanted[id_] is None]
        kept = _release(neutron, read_nova, free, written)
        # A release needs no second reading: a lock made since its proof writes its own row.
        open_ = kept.union(lock.device_id for lock in locks)
        latest = read_nova(open_) if open_ else {}
        unsettled |= open_ - latest.keys()
        wanted = {
            id_: state for id_, state in latest.items() if state != wanted[id_] or id_ in kept
        }
    return unsettled | wanted.keys()


def _release(
    neutron: Neutron, read_nova: Reader, ids: Collection[str], written: set[str]
) -> set[str]:
    """Compare and delete. Returns the servers whose locks had to stay.

    The revision is read before Nova is. A lock made after that reading has
    another revision, so a race or a crash never lifts it.
    """
    rows = neutron.find(ids)
    states = read_nova(rows.keys()) if rows else {}
    free = {id_: rows[id_][1] for id_ in rows if id_ in states and states[id_] is None}
    kept = set(rows)
    for server_id in neutron.unlock(free):
        kept.discard(server_id)
        written.add(server_id)
    return kept
