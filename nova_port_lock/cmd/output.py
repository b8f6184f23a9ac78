"""How nova-port-lock-sync shows its progress and its result."""

from __future__ import annotations

import json
import sys

from nova_port_lock.sync.report import Action, Change, Report, SyncStatus, abridged

_PAST = {Action.ADD: "added", Action.UPDATE: "updated", Action.RELEASE: "released"}
_BAR_WIDTH = 30


def _next_step(report: Report) -> str:
    if report.errors:
        return "Incomplete. Fix the errors above, then run it again."
    if report.unknown:
        return (
            "Incomplete. Check that [api_database] connection and its cells are this cloud's "
            "current databases. If those servers really are gone: --release-unknown"
        )
    if report.unverified:
        return (
            "Incomplete. Run it again. If a server stays unverified, see: "
            "nova-manage cell_v2 verify_instance --uuid SERVER"
        )
    if report.unheld:
        return "Incomplete. Run it again once those ports are in place."
    if report.status is SyncStatus.IN_SYNC:
        return "Neutron's port locks match Nova's."
    if report.dry_run:
        return "Nothing was written. Run it without --dry-run to make these changes."
    return "Stopped at --max-count. Run it again to go on."


def _print_kept(servers: list[str], why: str) -> None:
    if servers:
        print(f"Unverified, so kept: {abridged(servers)}. {why}")


def _counts(report: Report) -> str:
    counts = [
        f"{report.counts[action]} " + (f"to {action.value}" if report.dry_run else past)
        for action, past in _PAST.items()
    ]
    if report.unconfirmed:
        counts.append(f"and {len(report.unconfirmed)} more that may have been changed")
    return ", ".join(counts)


class Output:
    def __init__(self, program: str, as_json: bool, list_changes: bool) -> None:
        self._program = program
        self._as_json = as_json
        self._list_changes = list_changes
        self._changes: list[Change] = []

    def progress(self, share: float) -> None:
        if sys.stderr.isatty():
            bar = ("#" * int(share * _BAR_WIDTH)).ljust(_BAR_WIDTH, "-")
            print(f"\r[{bar}] {share:4.0%}", end="", file=sys.stderr, flush=True)

    def _erase_progress(self) -> None:
        if sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def change(self, change: Change) -> None:
        if self._list_changes and self._as_json:
            self._changes.append(change)
        elif self._list_changes:
            self._erase_progress()
            print(change.action.value, change.server)

    def failure(
        self, message: str, status: SyncStatus, dry_run: bool, so_far: Report | None = None
    ) -> None:
        """The command stopped early. `so_far` has what it had done by then."""
        report = so_far or Report(dry_run)
        report.errors.append(message)
        self._print_errors(report)
        if self._as_json:
            self._print_json(report, status)
        elif report.counts or report.unconfirmed:
            print(f"Port locks before it stopped: {_counts(report)}.")

    def result(self, report: Report) -> None:
        self._print_errors(report)
        if self._as_json:
            self._print_json(report, report.status)
            return
        print(f"Locked servers: {report.locked}. Port locks: {_counts(report)}.")
        _print_kept(report.unknown, "Nova has no record of them, but they still have ports.")
        unknown = set(report.unknown)
        _print_kept(
            [server for server in report.unverified if server not in unknown],
            "Nova still expects them, or their cell could not be read.",
        )
        if report.unheld:
            print(report.about_unheld)
        print(_next_step(report))

    def _print_errors(self, report: Report) -> None:
        self._erase_progress()
        for message in report.errors:
            print(f"{self._program}: {message}", file=sys.stderr, flush=True)

    def _print_json(self, report: Report, status: SyncStatus) -> None:
        document = {
            "status": status.name.lower(),
            "dry_run": report.dry_run,
            "locked": report.locked,
            **{past: report.counts[action] for action, past in _PAST.items()},
            "changes": [{"action": c.action.value, "server": c.server} for c in self._changes],
            "unverified": report.unverified,
            **({"unknown": report.unknown} if report.unknown else {}),
            "unconfirmed": sorted(report.unconfirmed),
            "unheld": [port._asdict() for port in report.unheld],
            "errors": report.errors,
        }
        print(json.dumps(document, indent=2))
