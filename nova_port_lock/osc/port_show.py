"""The `locked` row of `openstack port show`."""

import bisect
from typing import Any

from cliff import hooks

from nova_port_lock import api
from nova_port_lock.osc.client import Client


class LockedRow(hooks.CommandHook):
    def get_parser(self, parser: Any) -> Any:
        return parser

    def get_epilog(self) -> None:
        return None

    def before(self, parsed_args: Any) -> Any:
        return parsed_args

    def after(self, parsed_args: Any, return_code: Any) -> Any:
        # For a command that shows something, cliff passes the rows here.
        names, values = (list(part) for part in return_code)
        if api.LOCKED not in names:
            app: Any = self.cmd.app
            locked = Client(app.client_manager).is_locked(values[names.index("id")])
            if locked is not None:
                row = bisect.bisect(names, api.LOCKED)
                names.insert(row, api.LOCKED)
                values.insert(row, locked)
        return names, values
