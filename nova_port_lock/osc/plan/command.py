"""openstack port lock check."""

from __future__ import annotations

import argparse
import collections
import sys
from collections.abc import Sequence
from pathlib import Path

from keystoneauth1 import exceptions as keystoneauth_exceptions
from openstack import exceptions as sdk_exceptions
from osc_lib import exceptions
from osc_lib.command import command

from nova_port_lock import api, sdk
from nova_port_lock.osc import arguments, output
from nova_port_lock.osc.client import Client
from nova_port_lock.osc.plan import judging, reading
from nova_port_lock.osc.plan.cloud import Cloud
from nova_port_lock.text import printable

_HEADINGS = {"address": "Address", "change": "Change", "verdict": "Verdict", "why": "Why"}
_WAIVED = "waived"


def _plan(name: str) -> reading.Plan:
    try:
        return reading.read(sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes())
    except OSError as error:
        raise argparse.ArgumentTypeError(f"can't read {name!r}: {error.strerror}") from None
    except reading.NoPlan as cause:
        raise argparse.ArgumentTypeError(f"can't check {name!r}: {cause}") from None


def _rows(
    plan: reading.Plan, obstacles: Sequence[judging.Obstacle], waived: bool
) -> list[dict[str, str]]:
    """One for the obstacles of a change that differ only in what would change."""
    names: dict[tuple[reading.Change, str, str], list[str]] = collections.defaultdict(list)
    for each in obstacles:
        names[each.change, each.verdict, each.why] += each.names
    rows = []
    for (change, verdict, why), changed in names.items():
        details = ", ".join(sorted(set(changed) - {*change.actions}))
        rows.append(
            {
                "address": plan.redact(change.address),
                "change": f"{change.verb}: {details}" if details else change.verb,
                "verdict": _WAIVED if waived else verdict,
                "why": plan.redact(why),
            }
        )
    return rows


class CheckPlan(command.Lister):
    """List the changes of an OpenTofu or Terraform plan that a lock would refuse

    Exits with 0 if the whole plan can pass, with 1 if not, and with 2 if the file is no plan.
    """

    _passes = False

    def get_parser(self, prog_name: str) -> argparse.ArgumentParser:
        parser = super().get_parser(prog_name)
        text = "The output of 'tofu show -json PLAN', or - for standard input"
        parser.add_argument("--plan", metavar="<file>", type=_plan, required=True, help=text)
        text = "Create the waivers that it needs, but only if the whole plan can then pass"
        parser.add_argument("--waive", action="store_true", help=text)
        text = "For the record (required with --waive)"
        parser.add_argument("--reason", metavar="<text>", type=arguments.non_empty, help=text)
        minutes = api.DEFAULT_WAIVER_SECONDS // 60
        text = f"How long the waivers last, such as 30m or 2h (default: {minutes}m)"
        parser.add_argument("--duration", metavar="<duration>", type=arguments.duration, help=text)
        return parser

    def run(self, parsed_args: argparse.Namespace) -> int:
        super().run(parsed_args)
        return 0 if self._passes else 1

    def take_action(self, parsed_args: argparse.Namespace) -> output.Table:
        if parsed_args.waive and not parsed_args.reason:
            raise exceptions.CommandError("--waive needs --reason.")
        if (parsed_args.reason or parsed_args.duration) and not parsed_args.waive:
            raise exceptions.CommandError("--reason and --duration need --waive.")
        try:
            return output.table(_HEADINGS, self._check(parsed_args), parsed_args)
        except (sdk_exceptions.SDKException, keystoneauth_exceptions.ClientException) as error:
            # It may quote the plan, by a URL or in the server's words.
            raise exceptions.CommandError(printable(parsed_args.plan.redact(str(error)))) from None

    def _check(self, args: argparse.Namespace) -> list[dict[str, str]]:
        plan: reading.Plan = args.plan
        client = Client(self.app.client_manager)
        cloud = Cloud(client.connection, client.token)
        obstacles, dependents = judging.judge(plan, cloud)

        def say(words: str) -> None:
            self.log.warning("%s", printable(plan.redact(words)))

        for change, count in dependents.items():
            say(f"{change.address}: other projects' locked servers that depend on it: {count}.")
        waivable = all(each.verdict == judging.WAIVABLE for each in obstacles)
        self._passes = not obstacles or (waivable and args.waive)
        if not obstacles:
            say(f"No lock is in the way. Changes of OpenStack resources: {len(plan.changes)}.")
        elif not waivable:
            none = ", so none was created" if args.waive else ""
            say(f"Waivers can't clear what is refused or not checked{none}.")
        elif not args.waive:
            say("To let the whole plan pass, add: --waive --reason 'Planned change'")
        else:
            seconds = args.duration or api.DEFAULT_WAIVER_SECONDS
            terms = {"reason": args.reason, "expires_in": seconds}
            wanted = [{**each, **terms} for each in judging.waivers_for(obstacles)]
            for each in sdk.PortLockWaiver.create_all(client.network, wanted):
                what = f"{output.noun(each.resource_type)} {each.resource_id}"
                say(f"Waiver {each.id}, until {each.expires_at}: {what}: {', '.join(each.allow)}")
        return _rows(plan, obstacles, waived=self._passes)
