"""nova-port-lock-sync: make Neutron's port locks equal Nova's server locks."""

import argparse
import signal
import uuid

from nova_port_lock.cmd import arguments
from nova_port_lock.cmd.output import Output
from nova_port_lock.patching import UnsupportedUpstream
from nova_port_lock.sync.errors import UsageError
from nova_port_lock.sync.report import Status

PROGRAM = "nova-port-lock-sync"
_EXIT_CODES = (
    "Exit codes: 0 in sync; 1 more to do (--max-count reached, or --dry-run found drift); "
    "2 usage or config error, a missing precondition, or no extension in Neutron; "
    "3 incomplete (a cell or Neutron failed)."
)


def _uuid(text: str) -> str:
    try:
        return str(uuid.UUID(text))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a UUID") from None


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _parse() -> argparse.Namespace:
    parser = arguments.parser(
        PROGRAM, "Make Neutron's port locks equal Nova's server locks.", _EXIT_CODES
    )
    parser.add_argument("--dry-run", action="store_true", help="list the drift, write nothing")
    parser.add_argument("--max-count", type=_positive, metavar="N", help="stop after N changes")
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--cell", type=_uuid, metavar="UUID", help="only this cell's servers")
    scope.add_argument("--instance", type=_uuid, metavar="UUID", help="only this server")
    parser.add_argument("--verbose", action="store_true", help="list each change")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--watch", action="store_true", help="keep running, and follow Nova")
    args = arguments.parse(parser)
    for name in ("dry_run", "max_count", "cell", "instance", "json"):
        if args.watch and getattr(args, name):
            parser.error(f"--watch can't be combined with --{name.replace('_', '-')}")
    return args


def _run(args: argparse.Namespace, output: Output) -> Status:
    # Importing Nova takes seconds, which --help and a usage error needn't wait for.
    from oslo_context import context

    from nova_port_lock.network.client import Neutron
    from nova_port_lock.network.errors import ExtensionMissing, Misconfigured, NeutronError
    from nova_port_lock.sync import cells, config, preconditions, repair, watch

    try:
        with config.explained():
            conf = config.load(PROGRAM, args.oslo)
            preconditions.check_service_role(conf)
            preconditions.check_service_tokens(conf)
            neutron = Neutron.from_conf(conf).for_request(context.generate_request_id())
            if not neutron.has_extension():
                raise ExtensionMissing()
            if args.watch:
                watch.Watcher(conf, neutron, args.verbose).run()
            job = repair.Repair(
                neutron, args.dry_run, args.max_count, output.change, output.progress
            )
            report = job.run(args.cell, args.instance)
    except Misconfigured as error:
        raise UsageError(str(error)) from error
    except (NeutronError, cells.ApiDatabaseError) as error:
        output.failure(str(error), Status.INCOMPLETE, args.dry_run)
        return Status.INCOMPLETE
    output.result(report)
    return report.status


def main() -> int:
    args = _parse()
    output = Output(PROGRAM, args.json, list_changes=args.verbose or args.dry_run)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return int(_run(args, output))
    except (UsageError, UnsupportedUpstream) as error:
        output.failure(str(error), Status.ERROR, args.dry_run)
        return int(Status.ERROR)
    except KeyboardInterrupt:
        if args.watch:
            return 0
        output.failure("Interrupted. It is safe to run again.", Status.INCOMPLETE, args.dry_run)
        return int(Status.INCOMPLETE)
