"""The sandbox's own promises."""

import signal
import subprocess
import sys

import psutil
import pytest

from sandbox import CHECKOUT
from tests.support.user import ok
from tests.support.waiting import eventually

pytestmark = pytest.mark.any_profile


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill -9"])
def test_no_process_is_left_behind(ending, tmp_path, monkeypatch, profile):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    argv = [sys.executable, "-m", "sandbox.up", "--profile", profile]
    with subprocess.Popen(argv, cwd=CHECKOUT, stdin=subprocess.PIPE) as up:
        try:
            # At least four processes, each with its watcher.
            eventually(lambda: len(psutil.Process(up.pid).children(recursive=True)) >= 8)
            started = psutil.Process(up.pid).children(recursive=True)
        finally:
            up.send_signal(ending)
        up.wait()

    eventually(lambda: not any(map(alive, started)))
    if ending == signal.SIGINT:
        assert (up.returncode, list(tmp_path.iterdir())) == (130, [])


def test_a_guest_outlives_a_restart_of_nova(cloud, alice):
    server = alice.boot()

    cloud.restart(*cloud.names("nova"))
    ok(alice.act(server, "os-stop"))

    assert alice.wait(server, "SHUTOFF")["OS-EXT-STS:power_state"] == 4
