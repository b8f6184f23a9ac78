"""Both sides of each mistake: what it does to traffic, and what a lock makes of it."""

from nova_port_lock import api
from tests.packets.mistakes import ON_THE_PATH, ON_THE_PORT
from tests.packets.support.cases import each
from tests.support.user import ok, refusal

MISTAKES = ON_THE_PATH + ON_THE_PORT


@each(MISTAKES)
def test_unlocked_it_goes_through_and_stops_its_probes(unlocked, probes, case, alice, admin):
    with unlocked.prepared(case):
        if case.by == "admin":
            assert unlocked.send(alice, case.call).status_code in (403, 404)

        with unlocked.trying(unlocked.user(case.by), case.call, case.undo) as response:
            ok(response)
            stopped = probes.stopped(unlocked, case.stopped)
            assert stopped - set(case.may_stop.split()) == case.stopped

    assert probes.stopped(unlocked) == set()


@each(MISTAKES)
def test_locked_it_is_refused_and_every_probe_passes(locked, probes, case, alice, admin):
    kind = api.PATH_LOCKED if case in ON_THE_PATH else api.PORT_LOCKED

    with locked.prepared(case):
        for user in (alice, admin):
            response = locked.send(user, case.call)
            # Neutron's policy may refuse the owner first.
            if user is admin or case.by == "owner" or response.status_code not in (403, 404):
                assert "(reason: payroll run)" in refusal(response, kind)

        assert probes.stopped(locked) == set()


@each([case for case in MISTAKES if case.tag], brief=False)
def test_the_tag_lets_it_through_on_purpose(locked, probes, case, alice):
    tag = locked.fill(f"{case.tag}/tags/{api.EXEMPT_TAG}")
    ok(alice.neutron.put(tag))

    with locked.prepared(case), locked.trying(alice, case.call, case.undo) as response:
        ok(response)
        assert probes.stopped(locked, case.stopped) == case.stopped

    # A resource that was deleted took its tag along, and came back under a new id.
    if tag.startswith(locked.fill(case.tag)):
        ok(alice.neutron.delete(tag))
    assert probes.stopped(locked) == set()
