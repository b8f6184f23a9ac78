"""openstack address lock create, list, show and delete. Internal."""

from __future__ import annotations

import argparse
import functools
from typing import Any

from osc_lib.command import command

from nova_port_lock import api, sdk
from nova_port_lock.osc import arguments, output, scope
from nova_port_lock.osc.client import Client
from nova_port_lock.osc.names import Names
from nova_port_lock.osc.records import Records

_HEADINGS = {
    "id": "ID",
    "resource_type": "Resource Type",
    "resource_id": "Resource",
    "project_id": "Project",
    "locked_by": "Locked By",
    "reason": "Reason",
    "created_by": "Created By",
    "created_at": "Created At",
}
_NAME_HEADINGS = {
    "resource_name": "Resource Name",
    "project_name": "Project Name",
    "creator_name": "Creator Name",
}
_LOCKS = Records(sdk.AddressLock, api.ADDRESS_LOCK_ALIAS, "address lock", list(_HEADINGS))


def _resource(client: Client, args: argparse.Namespace) -> dict[str, Any]:
    if chosen := arguments.resource_in(args, api.ADDRESS_LOCK_TYPES):
        return {"resource_type": chosen[0], "resource_id": client.ids.resource(*chosen)}
    return {}


class CreateAddressLock(command.ShowOne):
    """Keep an address from being released, whether or not a server has it"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        what = parser.add_mutually_exclusive_group(required=True)
        arguments.add_resources(what, ["floatingip"], "Keep this {}")
        arguments.add_resources(what, ["port"], "Keep this {} and its fixed IPs")
        arguments.add_resources(what, ["router"], "Keep this {} and its gateway's address")
        parser.add_argument("--reason", metavar="<text>", help="Shown to whoever is refused")
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        client = _LOCKS.client(self.app)
        wanted = sdk.AddressLock(reason=parsed_args.reason, **_resource(client, parsed_args))
        lock = _LOCKS.body(wanted.create(client.network))
        return self.dict2columns(output.cells(lock, parsed_args))


class ListAddressLocks(command.Lister):
    """List the address locks"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        what = parser.add_mutually_exclusive_group()
        arguments.add_resources(what, api.ADDRESS_LOCK_TYPES, "Only the locks on this {}")
        parser.add_argument("--locked-by", choices=api.LOCKED_BY, help="Only locks made by these")
        scope.add_options(parser)
        parser.add_argument("--long", action="store_true", help="Add the names that you may read")
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        client = _LOCKS.client(self.app)
        filters = scope.filters(client, parsed_args) | _resource(client, parsed_args)
        if parsed_args.locked_by:
            filters["locked_by"] = parsed_args.locked_by
        find = functools.partial(sdk.AddressLock.list, client.network)
        found = scope.search(client, parsed_args, "address locks", find, filters)
        locks = sorted(map(_LOCKS.body, found), key=lambda each: each["created_at"])
        if not parsed_args.long:
            return output.table(_HEADINGS, locks, parsed_args)
        names = Names(self.app.client_manager)
        names.add_resources(locks)
        names.add(locks, "project_name", "project", "project_id")
        names.add(locks, "creator_name", "user", "created_by")
        return output.table(_HEADINGS | _NAME_HEADINGS, locks, parsed_args)


class ShowAddressLock(command.ShowOne):
    """Show an address lock"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument("lock", metavar="<address-lock>", help="Address lock (ID)")
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        lock = _LOCKS.fetch(_LOCKS.client(self.app), parsed_args.lock)
        return self.dict2columns(output.cells(lock, parsed_args))


class DeleteAddressLock(command.Command):
    """Delete address locks, so that their addresses can be released"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument("lock", metavar="<address-lock>", nargs="+", help="Address lock (ID)")
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        _LOCKS.delete(_LOCKS.client(self.app), parsed_args.lock)
