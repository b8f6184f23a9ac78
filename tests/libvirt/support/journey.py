"""Take one server through some steps, and record how each of them ends."""

import dataclasses
import re

from tests.libvirt.support import state
from tests.support.neutron import Log

# The level, the logger, and past the request's context the message. Not a traceback's lines.
_LOGGED = re.compile(r" (WARNING|ERROR|CRITICAL) (\S+) \[(?:-|[^]]*req-[^]]*)\] (.*)")
_VARYING = re.compile(r"[0-9a-f:-]*\d[0-9a-f:-]*")
# Each process logs this once, at whichever request first needs a cache.
_NOISE = "No module named 'memcache'"


@dataclasses.dataclass
class End:
    state: dict
    # The parts of the ports on which the guest answers ping.
    answering: set
    # Those of the ports that Neutron shows as locked.
    locked: set
    # What Nova and Neutron logged as errors, and our code as a warning or worse.
    errors: set


class Journey:
    def __init__(self, admin, outside, estate):
        self._admin, self._outside, self._estate = admin, outside, estate
        self._names, self._addresses = {}, {}
        self._logs = self._open_logs()
        self.ends = {}

    def _open_logs(self):
        cloud = self._admin.cloud
        return [Log(cloud, name) for name in cloud.names("nova", "neutron")]

    def _new_errors(self):
        logs, self._logs = self._logs, self._open_logs()
        found = (_LOGGED.search(line) for log in logs for line in log.lines())
        return {
            f"{logger}: {_VARYING.sub('N', message)}"
            for level, logger, message in (match.groups() for match in found if match)
            if (level != "WARNING" or logger.startswith("nova_port_lock")) and _NOISE not in message
        }

    def also_read_log(self, name):
        """Count the errors of that further process in the next step."""
        self._logs.append(Log(self._admin.cloud, name))

    def follow(self, **ports):
        """From now on, record and ping these ports, each under the name of its part."""
        for part, port in ports.items():
            self._names[port] = part
            self._addresses[part] = self._estate.publish(port)

    def record(self, step, server, awaited):
        """`awaited` names the ports on which a guest gets the time to come up."""
        answering = {
            part
            for part, address in self._addresses.items()
            if (
                self._outside.reaches(address)
                if part in awaited
                else not self._outside.is_cut_off_from(address)
            )
        }
        settled = state.settled(self._admin, server, self._names)
        ports = self._admin.ports(id=list(self._names))
        locked = {self._names[port["id"]] for port in ports if port.get("locked")}
        self.ends[step] = End(settled, answering, locked, self._new_errors())
