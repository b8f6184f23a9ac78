"""Run the installed commands against the sandbox."""

import contextlib
import json
import subprocess
import sys
from pathlib import Path

from sandbox import config
from tests.support.neutron import Log
from tests.support.user import new_id
from tests.support.waiting import eventually

BIN = Path(sys.executable).parent


class Commands:
    def __init__(self, cloud):
        self._cloud = cloud

    def start(self, program, *args, env=None, **options):
        return subprocess.Popen(
            [str(BIN / program), *map(str, args)],
            env=self._cloud.site.environment() | (env or {}),
            cwd=self._cloud.site.root,
            text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
        )

    def finish(self, process):
        try:
            stdout, stderr = process.communicate(timeout=180)
        finally:
            process.kill()
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def run(self, program, *args, env=None):
        return self.finish(self.start(program, *args, env=env))

    def config_args(self, overrides=None):
        """Arguments for nova.conf as it stands, with `overrides` on top."""
        args = ["--config-file", self._cloud.site.config("nova")]
        if overrides:
            path = self._cloud.site.config(new_id())
            config.write(path, overrides)
            args += ["--config-file", path]
        return args

    def start_sync(self, *args, overrides=None, **options):
        return self.start("nova-port-lock-sync", *self.config_args(overrides), *args, **options)

    def sync(self, *args, overrides=None):
        return self.finish(self.start_sync(*args, overrides=overrides))

    def sync_json(self, *args, status=0, overrides=None):
        result = self.sync("--json", *args, overrides=overrides)
        assert result.returncode == status, result
        return json.loads(result.stdout)

    def openstack(self, user, *args):
        return self.run("openstack", *args, env=self._cloud.client_environment(user.name))


@contextlib.contextmanager
def watching(cloud, commands, until, *args, interval=3600, overrides=None):
    """With the default interval, whatever heals was healed by a notification."""
    name = f"watch-{new_id()}"
    log = Log(cloud, name)
    with (cloud.site.root / "log" / f"{name}.log").open("w") as file:
        overrides = {**(overrides or {}), "port_lock": {"sync_interval": interval}}
        process = commands.start_sync("--watch", *args, overrides=overrides, stderr=file)
    try:
        eventually(lambda: process.poll() or (log.lines(until) and log.lines("Full pass")))
        assert process.poll() is None, log.lines()
        yield log
    finally:
        process.terminate()
        result = commands.finish(process)
    assert (result.returncode, result.stdout) == (0, ""), log.lines()
