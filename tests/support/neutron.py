"""Watch, break and reload the sandbox's Neutron."""

import contextlib
import json
import re
import signal
from typing import NamedTuple

from tests.support.user import new_id
from tests.support.waiting import eventually

# Ids and addresses, which differ from one server to the next.
_VARYING = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|\d+(\.\d+){3}")

# Neutron writes a timestamp or a quota row, and rereads its agents' versions, when they are due.
_BY_THE_CLOCK = re.compile("^UPDATE standardatt|quota|FROM agents")


class Cost(NamedTuple):
    queries: int
    rows: int
    # Those of the rows that are a router's routes.
    routes: int


def cost(request):
    """What a journal's request asked of the database."""
    pairs = zip(request["sql"], request["rows"])
    read = [(sql, count) for sql, count in pairs if not _BY_THE_CLOCK.search(sql)]
    routes = sum(count for sql, count in read if "routerroutes.nexthop" in sql)
    return Cost(len(read), sum(count for _, count in read), routes)


def shape(request):
    """A journal's request, as it would be for any server."""
    return f"{request['method']} {_VARYING.sub('ID', request['path'])}"


def is_remembered(request):
    """Nova keeps Neutron's extensions for a while, and we keep its settings."""
    return request["path"] in ("/v2.0/extensions", "/v2.0/port-lock-settings")


def is_unbind(request):
    """Ours, before a delete. Nova's own, of a port that stays, clears device_id as well."""
    if request["method"] != "PUT" or not request["body"]:
        return False
    port = json.loads(request["body"]).get("port", {})
    return port.get("device_owner") == "" and "device_id" not in port


def unbinds(served):
    return [request["path"].rpartition("/")[2] for request in served if is_unbind(request)]


class Log:
    """What a process has logged since this object was made."""

    def __init__(self, cloud, name):
        self._path = cloud.site.root / "log" / f"{name}.log"
        self._start = self._path.stat().st_size if self._path.exists() else 0

    def lines(self, containing=""):
        text = self._path.read_bytes()[self._start :].decode(errors="replace")
        # In 2024.1, oslo.log ends each line on standard error with a colour reset.
        return [line.removesuffix("\x1b[00m") for line in text.split("\n") if containing in line]


class Fault:
    def __init__(self, path):
        self._path = path
        self._hits = path.with_name(path.name + ".hits")

    @property
    def hits(self):
        return len(self._hits.read_text().splitlines()) if self._hits.exists() else 0

    def wait(self, hits=1):
        eventually(lambda: self.hits >= hits)

    def lift(self):
        self._path.unlink(missing_ok=True)


class NeutronControl:
    def __init__(self, cloud):
        self._cloud = cloud
        self._control = cloud.site.root / "control"

    def log(self):
        return Log(self._cloud, "neutron")

    @contextlib.contextmanager
    def fault(self, match, action, status=500, skip=0, times=10**6, request_id=None):
        """See sandbox/inside/probe.py for the actions."""
        path = self._control / f"neutron.fault-{new_id()}.json"
        rule = {"match": match, "action": action, "status": status, "skip": skip, "times": times}
        rule["request_id"] = request_id
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps(rule))
        draft.rename(path)
        fault = Fault(path)
        try:
            yield fault
            assert fault.hits, f"no request matched {match}"
        finally:
            fault.lift()

    @contextlib.contextmanager
    def journal(self, name="neutron"):
        """A list that, after the block, holds the requests that Neutron served in it."""
        path = self._control / f"{name}.journal"
        path.write_text("")
        requests = []
        try:
            yield requests
        finally:
            lines = path.read_text().split("\n")[:-1]
            path.unlink()
            requests += map(json.loads, lines)

    def cost_of(self, request, name="neutron"):
        """Of the second of two such requests, as a process fills some caches at its first."""
        request()
        with self.journal(name) as served:
            sent = request().request
        path = sent.path_url
        return cost(
            [each for each in served if (each["method"], each["path"]) == (sent.method, path)][-1]
        )

    def reload(self, expect="Reloaded [port_lock]", **options):
        log, path = self.log(), self._cloud.site.config("neutron")
        overrides = {**self._cloud.overrides["neutron"], "port_lock": options}
        self._cloud.write_config("neutron", overrides, path)
        self._cloud.processes["neutron"].signal(signal.SIGHUP)
        return eventually(lambda: log.lines(expect))

    @contextlib.contextmanager
    def options(self, **options):
        """Run with these [port_lock] options, set by a reload."""
        self.reload(**options)
        try:
            yield
        finally:
            self.reload()
