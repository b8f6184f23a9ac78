"""The `locked` row of `openstack port show`."""

import argparse
import bisect
from typing import Any

from cliff import hooks
from osc_lib.command import command

from nova_port_lock import api


class LockedRow(hooks.CommandHook):
    cmd: command.Command

    def get_parser(self, parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
        return parser

    def get_epilog(self) -> None:
        return None

    def before(self, parsed_args: argparse.Namespace) -> argparse.Namespace:
        return parsed_args

    def after(self, parsed_args: argparse.Namespace, return_code: Any) -> Any:
        # For a command that shows something, cliff passes the rows here.
        names, values = (list(part) for part in return_code)
        if api.LOCKED not in names:
            network = self.cmd.app.client_manager.sdk_connection.network
            # A cloud without port locks gets no row.
            locked = getattr(network.get_port(values[names.index("id")]), api.LOCKED, None)
            if locked is not None:
                row = bisect.bisect(names, api.LOCKED)
                names.insert(row, api.LOCKED)
                values.insert(row, locked)
        return names, values
