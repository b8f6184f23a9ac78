"""A user's shell, with the real `openstack` command."""

import json
import os
import re

from tests.support.commands import BIN

_WAIVER_COMMAND = re.compile(r"openstack port lock waiver create .*")


class Terminal:
    def __init__(self, commands, user, **env):
        self._commands = commands
        path = {"PATH": f"{BIN}{os.pathsep}{os.defpath}"}
        self._env = user.cloud.client_environment(user.name) | path | env

    def run(self, line, status=0):
        result = self._commands.run("/bin/sh", "-c", line, env=self._env)
        assert result.returncode == status, result
        return result

    def json(self, line):
        return json.loads(self.run(f"{line} -f json").stdout)

    def fails(self, line):
        """What it printed on standard error."""
        return self.run(line, status=1).stderr

    def refused(self, line):
        said = self.fails(line)
        assert "409" in said and "locked" in said, said
        return said

    def paste(self, said):
        """Run the waiver command that a refusal printed, as it is."""
        (command,) = set(_WAIVER_COMMAND.findall(said))
        self.run(command)
