"""openstack port lock waiver create, list, show and delete. Internal."""

from __future__ import annotations

import argparse
import datetime
import functools
from typing import Any

from osc_lib.command import command
from oslo_utils import timeutils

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
    "allow": "Allow",
    "user_id": "User",
    "reason": "Reason",
    "created_by": "Created By",
    "granted_by": "Granted By",
    "created_at": "Created At",
    "expires_at": "Expires At",
}
_NAME_HEADINGS = {
    "resource_name": "Resource Name",
    "project_name": "Project Name",
    "user_name": "User Name",
    "creator_name": "Creator Name",
}
_WAIVERS = Records(sdk.PortLockWaiver, api.WAIVER_ALIAS, "waiver", list(_HEADINGS))
_RESOURCES = ("server", *api.TAGGABLE_TYPES)
# A null makes a waiver wider, which an empty cell wouldn't tell.
_NULLS = {"allow": "anything", "user_id": "anyone", "expires_at": "never"}


def _in_words(waiver: dict[str, Any], args: argparse.Namespace) -> dict[str, Any]:
    if args.formatter in output.EXACT_FORMATS:
        return waiver
    plain = {**waiver, "allow": waiver["allow"] and ", ".join(waiver["allow"])}
    return {key: _NULLS.get(key, "") if value is None else value for key, value in plain.items()}


def _subject(client: Client, args: argparse.Namespace) -> tuple[str, str | None]:
    if args.cloud:
        return "cloud", None
    if chosen := arguments.resource_in(args, _RESOURCES):
        return chosen[0], client.ids.resource(*chosen)
    return "project", client.ids.project(args.project, args.project_domain)


class CreateWaiver(command.ShowOne):
    """Allow a change that a server's lock would refuse, without unlocking the server"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        what = parser.add_mutually_exclusive_group(required=True)
        arguments.add_resources(what, ["server"], "For all that this {}'s lock holds")
        arguments.add_resources(what, api.TAGGABLE_TYPES, "For this {}")
        arguments.add_resources(what, ["project"], "For all that this {}'s locks hold")
        what.add_argument("--cloud", action="store_true", help="For every lock (admin only)")
        arguments.add_domain(parser, "project")
        parser.add_argument(
            "--reason", metavar="<text>", type=arguments.word, required=True, help="For the record"
        )
        parser.add_argument(
            "--allow",
            metavar="<name>",
            action="append",
            help="Allow only this: an attribute's name, or 'delete' "
            "(repeat for several; default: anything)",
        )
        how_long = parser.add_mutually_exclusive_group()
        how_long.add_argument(
            "--duration",
            metavar="<duration>",
            type=arguments.duration,
            help=f"Such as 90s, 30m, 2h or 7d (default: {api.DEFAULT_WAIVER_SECONDS // 60}m)",
        )
        how_long.add_argument("--standing", action="store_true", help="Until it is deleted")
        who = parser.add_mutually_exclusive_group()
        who.add_argument(
            "--user",
            metavar="<user>",
            type=arguments.word,
            help="Whose requests pass (name or ID; default: yours)",
        )
        who.add_argument("--anyone", action="store_true", help="Everyone's requests pass")
        arguments.add_domain(parser, "user")
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        client = _WAIVERS.client(self.app)
        fields = {"reason": parsed_args.reason, "allow": parsed_args.allow}
        fields["resource_type"], fields["resource_id"] = _subject(client, parsed_args)
        if parsed_args.duration or parsed_args.standing:
            fields["expires_in"] = parsed_args.duration
        if parsed_args.user:
            fields["user_id"] = client.ids.user(parsed_args.user, parsed_args.user_domain)
        elif parsed_args.anyone:
            fields["user_id"] = None
        waiver = _WAIVERS.body(sdk.PortLockWaiver(**fields).create(client.network))
        return self.dict2columns(output.cells(_in_words(waiver, parsed_args), parsed_args))


class ListWaivers(command.Lister):
    """List the live waivers, or the record of past ones"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument("--live", action="store_true", help="Those in force (the default)")
        parser.add_argument(
            "--ended", action="store_true", help="Those that ran out or were deleted"
        )
        for flag, when in (("after", "at this time or later"), ("before", "before this time")):
            parser.add_argument(
                f"--created-{flag}",
                metavar="<time>",
                type=arguments.moment,
                help=f"Only those made {when}, by default both live and ended "
                "(ISO 8601, such as 2026-11-01; UTC unless it has an offset)",
            )
        what = parser.add_mutually_exclusive_group()
        arguments.add_resources(what, _RESOURCES, "Only those that name this {}")
        for flag, text in (("user", "for"), ("created-by", "made by")):
            parser.add_argument(
                f"--{flag}",
                metavar="<user>",
                type=arguments.word,
                help=f"Only those {text} this user (name or ID)",
            )
        arguments.add_domain(parser, "user")
        parser.add_argument("--granted-by", choices=api.LOCKED_BY, help="Only those made by these")
        scope.add_options(parser)
        parser.add_argument("--long", action="store_true", help="Add the names that you may read")
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        client = _WAIVERS.client(self.app)
        filters = self._filters(client, parsed_args)
        find = functools.partial(sdk.PortLockWaiver.list, client.network)
        found = scope.search(client, parsed_args, "waivers", find, filters)
        waivers = sorted(map(_WAIVERS.body, found), key=lambda each: each["created_at"])
        if parsed_args.created_after and True in filters["ended"]:
            self._warn_if_purged(client, parsed_args.created_after)

        if parsed_args.long:
            names = Names(self.app.client_manager)
            names.add_resources(waivers)
            names.add(waivers, "project_name", "project", "project_id")
            names.add(waivers, "user_name", "user", "user_id")
            names.add(waivers, "creator_name", "user", "created_by")
        headings = _HEADINGS | _NAME_HEADINGS if parsed_args.long else _HEADINGS
        rows = (_in_words(waiver, parsed_args) for waiver in waivers)
        return output.table(headings, rows, parsed_args)

    @staticmethod
    def _filters(client: Client, args: argparse.Namespace) -> dict[str, Any]:
        filters = scope.filters(client, args)
        times = {name: getattr(args, name) for name in ("created_after", "created_before")}
        filters |= {name: f"{time.isoformat()}Z" for name, time in times.items() if time}
        asked = [ended for ended, flag in ((False, args.live), (True, args.ended)) if flag]
        # Whoever asks about a period wants its whole record.
        filters["ended"] = asked or ([False, True] if any(times.values()) else [False])
        if chosen := arguments.resource_in(args, _RESOURCES):
            filters |= {"resource_type": chosen[0], "resource_id": client.ids.resource(*chosen)}
        for name, user in (("user_id", args.user), ("created_by", args.created_by)):
            if user:
                filters[name] = client.ids.user(user, args.user_domain)
        if args.granted_by:
            filters["granted_by"] = args.granted_by
        return filters

    def _warn_if_purged(self, client: Client, since: datetime.datetime) -> None:
        days = client.settings().waiver_retention_days
        if (timeutils.utcnow() - since).days >= days:
            self.log.warning("Waivers that ended more than %d days ago are no longer kept.", days)


class ShowWaiver(command.ShowOne):
    """Show a waiver, live or ended"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument("waiver", metavar="<waiver>", help="Waiver (ID)")
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> Any:
        waiver = _WAIVERS.fetch(_WAIVERS.client(self.app), parsed_args.waiver)
        return self.dict2columns(output.cells(_in_words(waiver, parsed_args), parsed_args))


class DeleteWaiver(command.Command):
    """End waivers now, and keep them on record"""

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument("waiver", metavar="<waiver>", nargs="+", help="Waiver (ID)")
        return parser

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        _WAIVERS.delete(_WAIVERS.client(self.app), parsed_args.waiver)
