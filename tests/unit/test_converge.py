"""converge() against an in-memory Neutron, with writers that take turns."""

import itertools

import greenlet
import hypothesis
from hypothesis import strategies as st

from nova_port_lock.api import Lock
from nova_port_lock.compute.converge import converge

SERVER = "server"
LOCKS = [Lock(SERVER, "project", "owner", reason) for reason in ("one", "two")]


class World:
    """Nova and Neutron. `pause` is called wherever another writer could get in."""

    def __init__(self, nova=None, row=None, pause=lambda: None):
        self.nova = nova
        self.revisions = itertools.count()
        self.row = row and (row, next(self.revisions))
        self.pause = pause

    def read(self, ids):
        self.pause()
        return dict.fromkeys(ids, self.nova)

    def lock(self, locks):
        for lock in locks:
            self.pause()
            self.row = (lock, next(self.revisions))

    def find(self, ids):
        self.pause()
        return {SERVER: self.row} if ids and self.row else {}

    def unlock(self, revisions):
        for server_id, revision in revisions.items():
            self.pause()
            if self.row and self.row[1] == revision:
                self.row = None
                yield server_id

    def change(self, state):
        """What a hook does: Nova's own write, then converge."""
        self.nova = state
        assert converge(self, self.read, {SERVER: state}) == set()


def interleave(states, turns, world):
    """Start a writer for each state, and give them turns in that order."""
    world.pause = greenlet.getcurrent().switch
    writers = [greenlet.greenlet(lambda s=state: world.change(s)) for state in states]
    for turn in turns:
        writer = writers[turn % len(writers)]
        if not writer.dead:
            writer.switch()
    return writers


STATES = st.lists(st.sampled_from([None, *LOCKS]), min_size=2, max_size=4)
TURNS = st.lists(st.integers(0, 3), max_size=30)


@hypothesis.settings(max_examples=500)
@hypothesis.given(STATES, TURNS, st.sampled_from([None, LOCKS[0]]))
def test_once_all_writers_finish_neutron_equals_nova(states, turns, start):
    world = World(start, start)
    for writer in interleave(states, turns, world):
        while not writer.dead:
            writer.switch()

    assert (world.row and world.row[0]) == world.nova


def test_an_unlock_that_dies_at_any_point_never_lifts_a_finished_lock():
    for before, after in itertools.product(range(1, 7), range(7)):
        world = World(LOCKS[0], LOCKS[0])
        unlocker, locker = interleave([None, LOCKS[0]], [0] * before, world)
        while not locker.dead:
            locker.switch()
        for _ in range(after):
            if not unlocker.dead:
                unlocker.switch()

        assert world.row, (before, after)


def test_a_server_about_which_nothing_is_proved_keeps_its_lock():
    world = World(row=LOCKS[0])

    assert converge(world, lambda ids: {}, {SERVER: None}) == {SERVER}
    assert world.row


def test_it_gives_up_on_a_server_that_never_holds_still():
    readings = itertools.cycle(LOCKS[::-1])

    assert converge(World(), lambda ids: {SERVER: next(readings)}, {SERVER: LOCKS[0]}) == {SERVER}
