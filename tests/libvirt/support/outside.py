"""A machine on the external network, which pings the guests' floating IPs."""

import subprocess
import time

from sandbox import ovn
from sandbox.backends import program
from sandbox.packets.namespace import Namespace
from sandbox.packets.switch import EXTERNAL_BRIDGE, Switch
from tests.libvirt.support.patient import TIMEOUT


class Outside:
    def __init__(self, site):
        self._site = site
        self._switches = [Switch(site, host) for host in site.computes]
        self._namespace = Namespace()
        gateway = self._switches[0]
        cable = gateway.cable(self._namespace, "02:00:00:00:00:01")
        gateway.vsctl("add-port", EXTERNAL_BRIDGE, cable)
        self._namespace.ip("address add 203.0.113.1/24 dev eth0", "link set eth0 up")

    def close(self):
        self._namespace.close()

    def _ping(self, address, seconds):
        argv = [program("ping"), "-n", "-c", "1", "-W", str(seconds), address]
        with self._namespace.entered():
            result = subprocess.run(argv, capture_output=True, text=True, timeout=60)
        assert result.returncode in (0, 1), result.stderr
        return result.returncode == 0

    def _settle(self):
        """Have the switches act on all that Neutron has written. Returns their process ids."""
        ovn.settle(self._site)
        pids = [switch.pid for switch in self._switches]
        for switch in self._switches:
            switch.forget_flows()
        return pids

    def reaches(self, address):
        """Whether it answers, given the time that a guest needs to boot."""
        self._settle()
        deadline = time.monotonic() + TIMEOUT
        while not self._ping(address, 1):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.5)
        return True

    def is_cut_off_from(self, address):
        """Whether it is silent now, through switches that are at work."""
        pids = self._settle()
        silent = not any(self._ping(address, 1) for _ in range(3))
        if silent:
            # Open vSwitch 3.1 can abort in conntrack, which would look like a cut.
            assert [switch.pid for switch in self._switches] == pids, "a switch has restarted"
        return silent
