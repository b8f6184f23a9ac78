"""/v2.0/port-locks/check, where Nova asks before it changes a server's network for a user."""

import pytest

from nova_port_lock import api
from tests.support.user import new_id, ok, refusal
from tests.support.waivers import advised_waiver, data, end, records, waive, ways_out

pytestmark = pytest.mark.usefixtures("no_waivers_left")


def ask(user, lock, attributes=("security_groups",), **changed):
    body = {api.RESOURCE: lock._asdict() | changed, "attributes": attributes}
    return user.neutron.post(api.CHECK_PATH, json=body)


@pytest.fixture
def unsynced(alice):
    return api.Lock(new_id(), alice.project, "owner", "not synced")


def test_with_a_service_token_the_described_lock_is_believed_and_the_user_judged(
    alice, carol, service, unsynced
):
    hers, colleagues = alice.vouched_for(service), carol.vouched_for(service)

    waiver = waive(alice, **advised_waiver(ask(hers, unsynced)))

    assert ask(hers, unsynced).status_code == 204
    refusal(ask(colleagues, unsynced))
    refusal(ask(hers, unsynced, ["fixed_ips"]))
    assert ways_out(ask(hers, unsynced, locked_by="admin")) == ["ask_admin"]
    ok(end(alice, waiver))


def test_without_one_only_the_stored_lock_counts(alice, lock_port, neutron, unsynced):
    server = lock_port(alice.new_port(), locked_by="admin", reason="quarantine")
    waive(alice, "server", server)
    log = neutron.log()

    answer = ask(alice, unsynced, device_id=server)

    assert (data(answer)["reason"], ways_out(answer)) == ("quarantine", ["ask_admin"])
    assert ask(alice, unsynced).status_code == 404
    assert [line["server"] for line in records(log, api.REFUSAL_LINE)] == [server]
    assert records(log, api.WAIVED_LINE) == []


def test_a_writable_attribute_passes(alice, service, lock_port, unsynced):
    lock = unsynced._replace(device_id=lock_port(alice.new_port()))

    for user in (alice, alice.vouched_for(service)):
        assert ask(user, lock, ["name"]).status_code == 204
        assert advised_waiver(ask(user, lock, ["name", "fixed_ips"]))["allow"] == ["fixed_ips"]


def test_one_who_may_not_read_the_lock_is_refused_only_where_ports_are_enforced(
    alice, bob, service, lock_port, neutron, unsynced
):
    lock = unsynced._replace(device_id=lock_port(alice.new_port(), reason="secret"))

    def answers():
        found = [ask(bob, lock), ask(bob, unsynced), ask(bob.vouched_for(service), lock)]
        assert not any("secret" in each.text for each in found)
        return [each.status_code for each in found]

    assert answers() == [404, 404, 409]
    for mode in ("off", "audit"):
        with neutron.options(port_protection=mode):
            assert answers() == [204] * 3, mode


def test_bad_input_is_a_400(alice, service, unsynced):
    nova = alice.vouched_for(service)

    bad = [ask(nova, unsynced, each) for each in ([], ["colour"], 5, [[]])]
    bad += [ask(nova, unsynced, **{name: odd}) for name in api.Lock._fields for odd in (5, ["x"])]
    bad += [ask(alice, unsynced, device_id=odd) for odd in (5, "web")]

    assert {each.status_code for each in bad} == {400}
