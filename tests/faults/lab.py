"""Run an operation many times, each on its own server and with its own fault."""

import collections
import contextlib
import dataclasses
import re
import threading
from concurrent import futures

from tests.faults.operations import Attempt, Subject
from tests.faults.records import Records, State
from tests.support import computes
from tests.support.neutron import NeutronControl, is_remembered, is_unbind, shape
from tests.support.user import User, new_id, ok

# name: (the probe's action, the status of its HTML page)
FAULTS = {
    "503": ("error", 503),
    "400": ("error", 400),
    "409": ("error", 409),
    "502": ("error", 502),
    "lost answer": ("lose-answer", 504),
}
AT_ONCE = 8
# The body of our unbind, which has the same path as Nova's own updates of a port.
_UNBIND = '(?!.*"device_id")(?=.*"device_owner": ?"")'


@dataclasses.dataclass(frozen=True)
class Request:
    shape: str
    unbind: bool
    # How many of that kind the operation makes before this one.
    earlier: int

    @property
    def pattern(self):
        line = re.escape(self.shape).replace("ID", "[0-9a-f.-]+").replace("HOST", r"compute\d")
        return f"^{line} " + (_UNBIND if self.unbind else f"(?!{_UNBIND})")


@dataclasses.dataclass(frozen=True)
class Outcome:
    answer: int
    failed_events: tuple
    state: State
    # Whether Neutron's lock differs from Nova's.
    drift: bool
    server: str = dataclasses.field(compare=False)


class Lab:
    def __init__(self, cloud):
        self.cloud = cloud
        self.alice, self.admin = User(cloud, "alice"), User(cloud, "admin")
        self.records = Records(cloud)
        self.network = self.alice.private
        images = self.alice.session.get(cloud.site.url("glance") + "/v2/images?name=tiny")
        self.image = ok(images)["images"][0]["id"]
        self._neutron = NeutronControl(cloud)
        # A server that an attempt leaves as another operation needs it saves a boot.
        self._spares = collections.defaultdict(list)
        self._results = {}
        self._mutex = threading.Lock()

    def record(self, operation, locked):
        """The requests that the operation makes, in order, and how it ends without a fault."""
        request_id = f"req-{new_id()}"
        subject = self._subject_for(operation, locked)
        with self._setting(operation), self._neutron.journal() as served:
            outcome = self._attempt(operation, subject, locked, request_id)
        seen, requests = collections.Counter(), []
        for each in served:
            if each["global_request_id"] == request_id and not is_remembered(each):
                # A server that is reused may move the other way.
                kind = re.sub(r"compute\d", "HOST", shape(each)), is_unbind(each)
                requests.append(Request(*kind, seen[kind]))
                seen[kind] += 1
        return requests, outcome

    def fail_each(self, operation, locked, cases):
        """The outcome of each (request, fault)."""

        def prepare(case):
            return self._subject_for(operation, locked)

        def fail(case, subject=None):
            (request, fault), request_id = case, f"req-{new_id()}"
            subject = subject or prepare(case)
            rule = {"skip": request.earlier, "times": 1, "request_id": request_id}
            with self._neutron.fault(request.pattern, *FAULTS[fault], **rule):
                return self._attempt(operation, subject, locked, request_id)

        with futures.ThreadPoolExecutor(AT_ONCE) as pool:
            # No server can be made on a host that is down.
            subjects = [list(pool.map(prepare, cases))] if operation.down else []
            with self._setting(operation):
                return dict(zip(cases, pool.map(fail, cases, *subjects)))

    def _setting(self, operation):
        if operation.down:
            return computes.forced_down(self.admin, operation.down)
        if operation.only_on:
            return computes.only_on(self.admin, *operation.only_on)
        return contextlib.nullcontext()

    def _run(self, operation, subject, locked, request_id):
        headers = {"X-OpenStack-Request-ID": request_id}
        response = operation.run(Attempt(self, subject, headers, locked))
        action = response.headers["X-Compute-Request-ID"]
        if subject.id:
            self.records.wait_until_done(subject.id, action, accepted=response.ok)
            subject.port = subject.port or next(iter(self.records.port_ids(subject.id)), None)
        state = self.records.state(subject.id, subject.port)
        row = self.records.instance(subject.id)
        is_locked = bool(row and row.locked and not row.deleted)
        drift = is_locked != self.records.has_port_lock(subject.id)
        failed = self.records.failed_events(subject.id, action)
        return Outcome(response.status_code, failed, state, drift, subject.id)

    def _attempt(self, operation, subject, locked, request_id):
        outcome = self._run(operation, subject, locked, request_id)
        if len(outcome.state.ports) == 0:
            subject.port, subject.own_port = None, False
        with self._mutex:
            self._spares[outcome.state, subject.own_port].append(subject)
        return outcome

    def _spare(self, result_of, locked, from_compute1):
        with self._mutex:
            spares = self._spares[self._results.get(result_of)]
            for subject in spares:
                row = self.records.instance(subject.id)
                # A revert across cells would discard a lock or an unlock that came after the move.
                if row.vm_state == "resized" and bool(row.locked) != locked:
                    continue
                if not from_compute1 or row.host == "compute1":
                    spares.remove(subject)
                    return subject
        return None

    def _result_of(self, operation, locked, from_compute1):
        """A server as that operation leaves it."""
        if operation is None:
            return Subject()
        if subject := self._spare(operation, locked, from_compute1):
            return subject
        subject = self._subject_for(operation, locked)
        outcome = self._run(operation, subject, False, f"req-{new_id()}")
        assert outcome.answer < 300 and not outcome.failed_events, (operation.name, outcome)
        if len(outcome.state.ports) == 0:
            subject.port = None
        self._results[operation] = outcome.state, subject.own_port
        return subject

    def _subject_for(self, operation, locked):
        subject = self._result_of(operation.after, locked, operation.from_compute1)
        if subject.id and bool(self.records.instance(subject.id).locked) != locked:
            ok(self.alice.act(subject, "lock" if locked else "unlock"))
        return subject
