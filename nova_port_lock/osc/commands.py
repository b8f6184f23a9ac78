"""openstack port lock list, show and delete."""

from __future__ import annotations

import argparse
import functools
from typing import Any

from cliff import columns
from openstack import exceptions as sdk_exceptions
from osc_lib import exceptions
from osc_lib.cli import format_columns
from osc_lib.command import command

from nova_port_lock import api
from nova_port_lock.osc import arguments, output, scope
from nova_port_lock.osc.client import Client, missing
from nova_port_lock.osc.names import Names
from nova_port_lock.text import printable

_HEADINGS = {
    "device_id": "Server",
    "project_id": "Project",
    "locked_by": "Locked By",
    "reason": "Reason",
    "created_at": "Created At",
}
_NAME_HEADINGS = {"server_name": "Server Name", "project_name": "Project Name"}
_HELD_KINDS = [name.removesuffix("_id") for name in api.HOLDER_FILTERS]


# Older releases of cliff can't subscript this class.
class _PathColumn(columns.FormattableColumn):  # type: ignore[type-arg]
    def human_readable(self) -> str:
        return "\n".join(map(self._line, self._value))

    @staticmethod
    def _line(entry: dict[str, Any]) -> str:
        name = f" ({printable(entry['name'])})" if entry["name"] else ""
        return f"{entry['type']} {entry['id']}{name}{', exempt' if entry['exempt'] else ''}"


class _ProjectsColumn(columns.FormattableColumn):  # type: ignore[type-arg]
    def human_readable(self) -> str:
        # An empty list is one that Neutron has cut down to the caller's project.
        return "all" if self._value is None else "\n".join(self._value) or "only others"


def _client(app: Any) -> Client:
    client = Client(app.client_manager)
    client.require_extension()
    return client


def _others_who_depend(client: Client, kind: str, id_: str, filters: dict[str, Any]) -> str | None:
    """A lock holds only what its own project owns, so an empty list is no all-clear."""
    noun = output.noun(kind)
    if not client.has(api.DEPENDS_ALIAS):
        return missing(api.DEPENDS_ALIAS, f"can't tell whether other locks depend on the {noun}")
    holding, depending = (
        {lock["id"] for lock in client.locks(**filters, **{name: id_}, fields="id")}
        for name in (f"{kind}_id", api.DEPENDS_ON)
    )
    if not (count := len(depending - holding)):
        return None
    servers = "1 locked server depends" if count == 1 else f"{count} locked servers depend"
    return (
        f"Not listed: {servers} on this {noun} without holding it. "
        f"To see all that depend on it: openstack port lock list --depends-on {id_}"
    )


class ListPortLocks(command.Lister):
    """List the servers whose ports are locked"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument("--server", metavar="<server>", help="Only this server (name or ID)")
        scope.add_options(parser)
        parser.add_argument("--locked-by", choices=api.LOCKED_BY, help="Only locks made by these")
        for kind in _HELD_KINDS:
            word = kind.replace("_", "-")
            parser.add_argument(
                f"--{word}",
                metavar=f"<{word}>",
                help=f"Only locks whose path has this {kind.replace('_', ' ')} (name or ID)",
            )
        parser.add_argument(
            "--depends-on",
            metavar="<id>",
            action="append",
            type=arguments.uuid,
            help="Only locks whose traffic depends on this network resource of any kind, "
            "whether or not they hold it (ID only; repeat for any of several)",
        )
        parser.add_argument("--long", action="store_true", help="Add the names that you may read")
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        client = _client(self.app)
        filters: dict[str, Any] = scope.filters(client, parsed_args)
        if parsed_args.server:
            filters["id"] = client.ids.server(parsed_args.server)
        if parsed_args.locked_by:
            filters["locked_by"] = parsed_args.locked_by
        by_resource = {}
        if depends_on := getattr(parsed_args, "depends_on", None):
            client.require(api.DEPENDS_ALIAS, "can't tell which locks depend on a resource")
            by_resource[api.DEPENDS_ON] = depends_on
        held = {}
        for kind in _HELD_KINDS:
            if name_or_id := getattr(parsed_args, kind, None):
                client.require_paths(kind)
                held[kind] = client.ids.find(kind, name_or_id)
                by_resource[f"{kind}_id"] = held[kind].id

        # Scripts run this command as it was released, so it warns only where the question
        # reaches beyond the caller's project.
        projects = {filters.get("project_id"), *(each.project_id for each in held.values())}
        beyond = bool(depends_on or projects - {None, client.ids.own_project})
        find = functools.partial(client.locks, **by_resource)
        locks = scope.search(client, parsed_args, "port locks", find, filters, warn=beyond)
        for kind, resource in held.items():
            if note := _others_who_depend(client, kind, resource.id, filters):
                self.log.warning(note)

        if not getattr(parsed_args, "long", False):
            return output.table(_HEADINGS, locks, parsed_args)
        names = Names(self.app.client_manager)
        names.add(locks, "server_name", "server", "id")
        names.add(locks, "project_name", "project", "project_id")
        return output.table(_HEADINGS | _NAME_HEADINGS, locks, parsed_args)


class ShowPortLock(command.ShowOne):
    """Show a server's port lock, its ports, their path and the modes that apply"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument("server", metavar="<server>", help="Server (name or ID)")
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        client = _client(self.app)
        lock = client.lock_of(parsed_args.server)
        shown = output.cells(lock, parsed_args)
        del shown["tenant_id"]
        shown["ports"] = format_columns.ListColumn(client.ports_under(lock))
        if client.has_paths:
            shown["path"] = _PathColumn(client.path_of(lock))
            settings = client.settings()
            shown |= settings.modes_for(lock["project_id"])
            shown["enforced_projects"] = _ProjectsColumn(settings.enforced_projects)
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
