"""The Tempest plugin passes on a protected cloud, and on no other.

The `tempest` fixture checks after each test that the run left nothing behind.
"""

import collections

import pytest

from sandbox import config

CLASSES = [
    *("LockTest", "InUseTest", "PathTest", "WaiverTest", "AddressLockTest"),
    *("PreviewTest", "EventTest"),
]


def by_class(outcomes):
    return collections.Counter((name.partition(".")[0], each) for name, each in outcomes.items())


@pytest.mark.brief
def test_every_case_passes_where_all_modes_are_enforced(tempest, neutron):
    with neutron.options(in_use_protection="enforce"):
        result, outcomes = tempest.run()

    assert by_class(outcomes) == {
        ("LockTest", "ok"): 4,
        ("InUseTest", "ok"): 2,
        ("PathTest", "ok"): 3,
        ("WaiverTest", "ok"): 3,
        ("AddressLockTest", "ok"): 2,
        ("PreviewTest", "ok"): 2,
        ("EventTest", "ok"): 1,
    }
    assert result.returncode == 0


def test_a_mode_that_is_not_enforced_is_skipped_with_the_reason(tempest, neutron):
    with neutron.options(in_use_protection="audit", path_protection="off"):
        result, outcomes = tempest.run("nova_port_lock.*(InUse|Path|leaks_nothing)")

    assert by_class(outcomes) == {
        ("LockTest", "ok"): 1,
        ("InUseTest", "SKIPPED"): 1,
        ("PathTest", "SKIPPED"): 1,
    }
    assert "in_use_protection is audit" in result.stdout
    assert "path_protection is off" in result.stdout
    assert result.returncode == 0


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"port_protection": "audit"}, "port_protection is audit"),
        ({"enforced_projects": "0" * 32}, "enforced_projects leaves Tempest's project out"),
    ],
    ids=["audit", "pilot"],
)
def test_during_a_rollout_what_would_be_refused_is_skipped_with_the_reason(
    tempest, neutron, options, reason
):
    with neutron.options(**options):
        result, outcomes = tempest.run(r"nova_port_lock.*(\.LockTest|WaiverTest|floating_ip)")

    assert by_class(outcomes) == {
        ("LockTest", "ok"): 1,
        ("LockTest", "SKIPPED"): 3,
        ("WaiverTest", "SKIPPED"): 1,
        ("AddressLockTest", "ok"): 1,
    }
    assert reason in result.stdout
    assert result.returncode == 0


def test_a_failure_while_the_lock_holds_the_path_leaves_nothing(tempest, neutron):
    with (
        neutron.options(in_use_protection="enforce"),
        neutron.fault("GET /v2.0/port-locks/.*/path", "error"),
    ):
        result, outcomes = tempest.run("nova_port_lock.*holds_the_network")

    assert by_class(outcomes) == {("PathTest", "FAILED"): 1}
    assert result.returncode == 1


def test_a_lock_that_outlives_its_server_fails_the_run_and_is_removed(tempest, neutron):
    with neutron.fault(r"DELETE /v2.0/port-locks/.*revision=", "error"):
        result, outcomes = tempest.run("nova_port_lock.*leaks_nothing")

    assert by_class(outcomes) == {("LockTest", "FAILED"): 1}
    assert "Neutron still has the lock" in result.stdout


@pytest.mark.cloud(nova=config.STOCK_NOVA)
def test_it_fails_without_the_nova_half(tempest):
    result, outcomes = tempest.run(r"nova_port_lock.*(\.LockTest|made_outlives)")

    assert by_class(outcomes) == {("LockTest", "FAILED"): 4, ("AddressLockTest", "FAILED"): 1}
    assert "Every nova-api needs driver = port_lock" in result.stdout
    assert result.returncode == 1


@pytest.mark.cloud(neutron=config.STOCK_NEUTRON)
def test_it_fails_without_the_neutron_half(tempest):
    result, outcomes = tempest.run()

    assert outcomes == dict.fromkeys(CLASSES, "FAILED")
    assert "with port_lock among its service_plugins" in result.stdout
    assert result.returncode == 1


@pytest.mark.cloud(neutron=config.STOCK_NEUTRON)
def test_an_operator_can_skip_it_on_a_cloud_that_is_not_meant_to_have_it(tempest):
    _, outcomes = tempest.run(service_available={"port_lock": False})

    assert outcomes == dict.fromkeys(CLASSES, "SKIPPED")
