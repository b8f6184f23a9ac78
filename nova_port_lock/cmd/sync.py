"""nova-port-lock-sync: make Neutron's port locks equal Nova's server locks."""

from __future__ import annotations

import argparse
import signal
import traceback
import uuid
from typing import TYPE_CHECKING

from nova_port_lock.cmd import arguments, imports
from nova_port_lock.cmd.output import Output
from nova_port_lock.patching import UnsupportedUpstream
from nova_port_lock.sync.errors import UsageError
from nova_port_lock.sync.report import Report, SyncStatus

if TYPE_CHECKING:
    from nova_port_lock.network.client import Neutron
    from nova_port_lock.sync.metrics import MetricsFile
    from nova_port_lock.sync.repair import Repair

PROGRAM = "nova-port-lock-sync"
_EXIT_CODES = (
    "Exit codes: 0 in sync; 1 more to do (--max-count reached, or --dry-run found drift); "
    "2 usage or config error, a missing precondition, or no extension in Neutron; "
    "3 incomplete (a cell or Neutron failed, a lock is unverified, or a port is in the wrong "
    "project); 255 an unexpected error."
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
    parser = argparse.ArgumentParser(
        PROGRAM,
        description="Make Neutron's port locks equal Nova's server locks.",
        epilog=_EXIT_CODES,
        parents=[arguments.common(PROGRAM)],
        allow_abbrev=False,
    )
    parser.add_argument("--dry-run", action="store_true", help="list the drift, write nothing")
    parser.add_argument("--max-count", type=_positive, metavar="N", help="stop after N changes")
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--cell", type=_uuid, metavar="UUID", help="only this cell's servers")
    scope.add_argument("--instance", type=_uuid, metavar="UUID", help="only this server")
    parser.add_argument(
        "--release-unknown",
        action="store_true",
        help="also release a lock that covers ports, if Nova has no record of its server",
    )
    parser.add_argument(
        "--metrics-file", metavar="PATH", help="write Prometheus metrics there after each pass"
    )
    parser.add_argument("--verbose", action="store_true", help="list each change")
    parser.add_argument("--watch", action="store_true", help="keep running, and follow Nova")
    args = parser.parse_args()
    arguments.require_nova(parser)
    for name in ("dry_run", "max_count", "cell", "instance", "json", "release_unknown"):
        if args.watch and getattr(args, name):
            parser.error(f"--watch can't be combined with --{name.replace('_', '-')}")
    for name in ("dry_run", "cell", "instance"):
        if args.metrics_file and getattr(args, name):
            parser.error(f"--metrics-file is for whole passes, not --{name.replace('_', '-')}")
    return args


class _Command:
    """Nova is imported inside the methods: that takes seconds, which --help needn't wait for."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._output = Output(PROGRAM, args.json, list_changes=args.verbose or args.dry_run)
        self._repair: Repair | None = None
        self._metrics: MetricsFile | None = None

    def run(self) -> SyncStatus:
        try:
            return self._start()
        except (UsageError, UnsupportedUpstream) as error:
            return self._failed(str(error), SyncStatus.ERROR)
        except KeyboardInterrupt:
            if self._args.watch:
                return SyncStatus.IN_SYNC
            return self._failed("Interrupted. It is safe to run again.", SyncStatus.INCOMPLETE)
        except Exception as error:
            # Left to Python, the exit code would be 1, which a playbook reads as "run it again".
            traceback.print_exc()
            return self._failed(f"Unexpected error: {error!r}", SyncStatus.CRASHED)

    def _start(self) -> SyncStatus:
        with imports.faster():
            from nova_port_lock.network.errors import Misconfigured, NeutronError
            from nova_port_lock.sync import cells, config, metrics, preconditions, watch

        if self._args.metrics_file:
            self._metrics = metrics.MetricsFile(self._args.metrics_file)
        try:
            with config.explained():
                conf = config.load(PROGRAM, self._args.oslo)
                neutron = preconditions.connect(conf)
                if self._args.watch:
                    watch.Watcher(conf, neutron, self._args.verbose, self._metrics).run()
                else:
                    return self._repair_once(neutron)
        except Misconfigured as error:
            return self._failed(str(error), SyncStatus.ERROR)
        except (NeutronError, cells.ApiDatabaseError) as error:
            return self._failed(str(error), SyncStatus.INCOMPLETE)

    def _repair_once(self, neutron: Neutron) -> SyncStatus:
        from nova_port_lock.sync.repair import Repair

        args, output = self._args, self._output
        self._repair = Repair(
            neutron,
            args.dry_run,
            args.max_count,
            output.change,
            output.progress,
            args.release_unknown,
        )
        report = self._repair.run(args.cell, args.instance)
        if self._metrics:
            self._metrics.record(report)
        output.result(report)
        return report.status

    def _failed(self, message: str, status: SyncStatus) -> SyncStatus:
        report = self._repair.report if self._repair else Report(self._args.dry_run)
        if self._metrics:
            self._metrics.record(report, failed=True)
        self._output.failure(message, status, self._args.dry_run, report)
        return status


def main() -> int:
    args = _parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return int(_Command(args).run())
