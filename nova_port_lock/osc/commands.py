"""openstack port lock list, show and delete."""

from __future__ import annotations

import argparse
from collections.abc import Mapping

from osc_lib import exceptions
from osc_lib.command import command

from nova_port_lock import api, sdk
from nova_port_lock.osc import arguments, names, output, records, scope
from nova_port_lock.osc.client import Client

_HEADINGS = {
    "device_id": "Server",
    "project_id": "Project",
    "locked_by": "Locked By",
    "reason": "Reason",
    "created_at": "Created At",
}
_HELD_KINDS = [name.removesuffix("_id") for name in api.HOLDER_FILTERS]


def _lock_of(client: Client, server: str) -> sdk.PortLock:
    for lock in sdk.PortLock.list(client.network, id=client.server_id(server)):
        return lock
    raise exceptions.CommandError(f"Server {server!r} has no port lock.")


def _server_ids(client: Client, filters: Mapping[str, object]) -> set[str]:
    locks = sdk.PortLock.list(client.network, all_projects=False, fields="id", **filters)
    return {lock.id for lock in locks}


def _owner_of(client: Client, id_: str) -> str | None:
    """A resource's project. None for one that only the caller's locks know of."""
    if found := client.find_anywhere(id_):
        return str(found.project_id)
    if _server_ids(client, {api.DEPENDS_ON: id_}):
        return None
    kinds = ", ".join(map(output.noun, sdk.COLLECTIONS))
    raise exceptions.CommandError(f"You can see nothing with the ID {id_} among these: {kinds}.")


class ListPortLocks(command.Lister):
    """List the servers whose ports are locked"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        arguments.add_repeatable(parser, ["server"], "Only this {}")
        scope.add_options(parser)
        parser.add_argument("--locked-by", choices=api.LOCKED_BY, help="Only locks made by these")
        arguments.add_repeatable(parser, _HELD_KINDS, "Only locks whose path has this {}")
        parser.add_argument(
            "--depends-on",
            metavar="<id>",
            action="append",
            default=[],
            type=arguments.uuid,
            help="Only locks whose traffic depends on this network resource of any kind, "
            "whether or not they hold it (ID only; repeat for any of several)",
        )
        names.add_option(parser)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> output.Table:
        client, args = Client(self.app.client_manager), parsed_args
        servers = [client.server_id(each) for each in args.server]
        given = {"id": servers, "locked_by": args.locked_by, api.DEPENDS_ON: args.depends_on}
        filters = {name: value for name, value in given.items() if value}
        owners = [_owner_of(client, id_) for id_ in args.depends_on]
        held = [
            (kind, client.find(kind, name)) for kind, name in arguments.chosen(args, _HELD_KINDS)
        ]
        for kind, resource in held:
            filters.setdefault(f"{kind}_id", []).append(resource.id)
            owners.append(resource["project_id"])

        locks = list(scope.search(client, args, "port locks", sdk.PortLock.list, filters, owners))
        for server in () if locks else servers:
            client.warn_if_no_server(server)
        for kind, resource in held:
            self._warn_of_dependents(client, kind, resource.id)

        rows = [{key: getattr(lock, key) for key in _HEADINGS} for lock in locks]
        more = names.add(client, rows, _HEADINGS) if args.long else {}
        return output.table(_HEADINGS | more, rows, args)

    def _warn_of_dependents(self, client: Client, kind: str, id_: str) -> None:
        """A lock holds only what its own project owns, so an empty list is no all-clear."""
        holding = _server_ids(client, {f"{kind}_id": id_})
        if count := len(_server_ids(client, {api.DEPENDS_ON: id_}) - holding):
            self.log.warning(
                "Not listed: %s on this %s without holding it. "
                "To see all that depend on it: openstack port lock list --depends-on %s",
                "1 locked server depends" if count == 1 else f"{count} locked servers depend",
                *(output.noun(kind), id_),
            )


def _path(client: Client, lock: sdk.PortLock, exact: bool) -> list[object]:
    path = lock.path(client.network)
    resources = sdk.resources_of(client.network, path)
    shown: list[object] = []
    for each in path:
        name = resources[each.id].label if each.id in resources else ""
        if exact:
            shown.append({"type": each.type, "id": each.id, "name": name, "exempt": each.is_exempt})
        else:
            shown.append(
                f"{each.type} {each.id}{name and f' ({name})'}{', exempt' * each.is_exempt}"
            )
    return shown


class ShowPortLock(command.ShowOne):
    """Show a server's port lock, its ports, their path and the modes that apply"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser, text = super().get_parser(prog_name), "Server (name or ID)"
        parser.add_argument("server", metavar="<server>", type=arguments.non_empty, help=text)
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> output.Fields:
        client, exact = Client(self.app.client_manager), output.is_exact(parsed_args)
        lock, projects = _lock_of(client, parsed_args.server), client.settings.enforced_projects
        if not exact:
            # An empty list is one that Neutron has cut down to the caller's project.
            projects = "all" if projects is None else projects or "only others"
        shown = {
            **{key: getattr(lock, key) for key in (*_HEADINGS, "id", api.REVISION)},
            **client.settings.modes_for(lock.project_id),
            "enforced_projects": projects,
            "ports": lock.port_ids(client.network),
            "path": _path(client, lock, exact),
        }
        return output.fields(shown, parsed_args)


class DeletePortLock(command.Command):
    """Free a locked server's ports until its next lock or sync (admin only)"""

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser, text = super().get_parser(prog_name), "Server (name or ID)"
        parser.add_argument(
            "server", metavar="<server>", nargs="+", type=arguments.non_empty, help=text
        )
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        client = Client(self.app.client_manager)
        records.delete_each(
            parsed_args.server,
            lambda server: _lock_of(client, server).delete(client.network),
            "Only an admin may delete the port lock of {!r}. "
            "To free its ports, unlock it: openstack server unlock SERVER",
        )
