import threading

import pytest

from nova_port_lock.api import Lock
from nova_port_lock.sync.report import Action, Change, Report
from nova_port_lock.sync.writer import Writer

PATIENCE = 60


def lock(server):
    return Lock(server, "project", "owner", None)


def batches(*servers):
    return [{Change(Action.ADD, server): lock(server)} for server in servers]


class Cloud:
    """Every server is locked in Nova. `before[server]` runs before Neutron stores its lock."""

    def __init__(self):
        self.before = {}
        self.unproved = set()
        self.stored, self.told, self.report = [], [], Report()

    def lock(self, locks):
        for each in locks:
            self.before.get(each.device_id, lambda: None)()
            self.stored.append(each.device_id)

    def find(self, ids):
        return {}

    def unlock(self, revisions):
        return []

    def read_nova(self, ids):
        return {server: lock(server) for server in ids if server not in self.unproved}

    def write(self, batches):
        def on_change(change):
            assert threading.current_thread() is threading.main_thread()
            self.told.append(change.server)

        Writer(self, self.read_nova, on_change, self.report).write(batches)


@pytest.fixture
def cloud():
    return Cloud()


def test_changes_are_told_in_order_though_a_later_batch_ends_first(cloud):
    second_checked = threading.Event()
    read_nova = cloud.read_nova
    cloud.read_nova = lambda ids: second_checked.set() or read_nova(ids)
    cloud.before["a"] = lambda: second_checked.wait(PATIENCE)

    cloud.write(batches("a", "b", "c"))

    assert (cloud.stored, cloud.told) == (["b", "a", "c"], ["a", "b", "c"])


def test_a_server_that_nova_no_longer_proves_is_unsettled_and_no_change(cloud):
    cloud.unproved = {"b"}

    cloud.write(batches("a", "b"))

    assert (cloud.told, cloud.report.unverified, cloud.report.unconfirmed) == (["a"], ["b"], set())


def test_a_failed_batch_stops_the_later_ones_but_the_one_beside_it_counts(cloud):
    def fail():
        raise OSError("Neutron went away")

    cloud.before["a"] = fail

    with pytest.raises(OSError, match="Neutron went away"):
        cloud.write(batches("a", "b", "c"))

    assert cloud.stored == cloud.told == ["b"]
    assert cloud.report.unconfirmed == {"a"}


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_failed_or_interrupted_scan_waits_for_the_write_under_way(cloud, error):
    failing = threading.Event()
    cloud.before["a"] = lambda: failing.wait(PATIENCE)

    def scan():
        yield from batches("a")
        failing.set()
        raise error

    with pytest.raises(error):
        cloud.write(scan())

    assert cloud.told == ["a"]
