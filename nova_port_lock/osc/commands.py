"""openstack port lock list, show and delete."""

import argparse
from typing import Any

from cliff import columns
from openstack import exceptions as sdk_exceptions
from osc_lib import exceptions
from osc_lib.cli import format_columns
from osc_lib.command import command

from nova_port_lock import api
from nova_port_lock.osc.client import Client
from nova_port_lock.text import printable

_HEADINGS = {
    "device_id": "Server",
    "project_id": "Project",
    "locked_by": "Locked By",
    "reason": "Reason",
    "created_at": "Created At",
}
_HELD_KINDS = [name.removesuffix("_id") for name in api.HOLDER_FILTERS]


# Older releases of cliff can't subscript this class.
class _PathColumn(columns.FormattableColumn):  # type: ignore[type-arg]
    def human_readable(self) -> str:
        return "\n".join(map(self._line, self._value))

    @staticmethod
    def _line(entry: dict[str, Any]) -> str:
        name = f" ({printable(entry['name'])})" if entry["name"] else ""
        return f"{entry['type']} {entry['id']}{name}{', exempt' if entry['exempt'] else ''}"


def _cell(lock: dict[str, Any], field: str, args: argparse.Namespace) -> Any:
    if field != "reason":
        return lock[field]
    # JSON and YAML escape control characters themselves; the other formats would print them.
    exact = args.formatter in ("json", "yaml")
    return lock[field] if exact else printable(lock[field] or "")


def _client(app: Any) -> Client:
    client = Client(app.client_manager)
    client.require_extension()
    return client


class ListPortLocks(command.Lister):
    """List the servers whose ports are locked"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument("--server", metavar="<server>", help="Only this server (name or ID)")
        parser.add_argument("--project", metavar="<project>", help="Only this project (name or ID)")
        parser.add_argument(
            "--project-domain", metavar="<project-domain>", help="Its domain (name or ID)"
        )
        parser.add_argument("--locked-by", choices=api.LOCKED_BY, help="Only locks made by these")
        for kind in _HELD_KINDS:
            word = kind.replace("_", "-")
            parser.add_argument(
                f"--{word}",
                metavar=f"<{word}>",
                help=f"Only locks whose path has this {kind.replace('_', ' ')} (name or ID)",
            )
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        client = _client(self.app)
        filters = {}
        if parsed_args.server:
            filters["id"] = client.server_id(parsed_args.server)
        if parsed_args.project:
            filters["project_id"] = client.project_id(
                parsed_args.project, parsed_args.project_domain
            )
        if parsed_args.locked_by:
            filters["locked_by"] = parsed_args.locked_by
        for kind in _HELD_KINDS:
            if name_or_id := getattr(parsed_args, kind, None):
                filters[f"{kind}_id"] = client.held_id(kind, name_or_id)
        locks = client.locks(**filters)
        rows = [[_cell(lock, field, parsed_args) for field in _HEADINGS] for lock in locks]
        return list(_HEADINGS.values()), rows


class ShowPortLock(command.ShowOne):
    """Show a server's port lock, the ports that it covers and their path"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument("server", metavar="<server>", help="Server (name or ID)")
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        client = _client(self.app)
        lock = client.lock_of(parsed_args.server)
        shown = {field: _cell(lock, field, parsed_args) for field in lock if field != "tenant_id"}
        shown["ports"] = format_columns.ListColumn(client.ports_under(lock))
        if client.has_paths:
            shown["path"] = _PathColumn(client.path_of(lock))
            shown["path_protection"] = client.path_protection()
        return self.dict2columns(shown)


class DeletePortLock(command.Command):
    """Free a locked server's ports until its next lock or sync (admin only)"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument("server", metavar="<server>", nargs="+", help="Server (name or ID)")
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        client = _client(self.app)
        failures = []
        for server in parsed_args.server:
            try:
                client.delete(client.lock_of(server))
            except sdk_exceptions.ForbiddenException:
                failures.append(
                    f"Only an admin may delete the port lock of {server!r}. "
                    "To free its ports, unlock it: openstack server unlock SERVER"
                )
            except (exceptions.CommandError, sdk_exceptions.SDKException) as error:
                failures.append(str(error))
        if failures:
            raise exceptions.CommandError("\n".join(failures))
