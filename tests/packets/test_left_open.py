"""What still goes through while the servers are locked, and what it does to their traffic."""

from tests.packets.left_open import LEFT_OPEN, NEUTRON_REFUSES
from tests.packets.support.cases import each
from tests.support.user import ok


@each(LEFT_OPEN)
def test_it_goes_through_and_stops_only_what_the_manual_says(locked, probes, case):
    with locked.prepared(case), locked.trying(locked.user(case.by), case.call, case.undo) as answer:
        ok(answer)
        assert probes.stopped(locked, case.stopped) == case.stopped

    if case.stopped:
        assert probes.stopped(locked) == set()


def test_neutron_itself_refuses_some_even_with_no_lock(unlocked, probes, admin):
    for case in NEUTRON_REFUSES:
        with unlocked.prepared(case):
            assert unlocked.send(admin, case.call).status_code == 409, case.title

    assert probes.stopped(unlocked) == set()
