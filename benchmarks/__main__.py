"""Run the benchmarks on the full profile. Exits with 1 if a target is missed."""

import argparse
import sys
from collections.abc import Iterator

from benchmarks import (
    api_calls,
    backfill,
    deletion,
    history,
    hosts,
    path,
    preview,
    proportion,
    release,
    shapes,
    waivers,
)
from benchmarks.measure import Result
from sandbox import cloud
from sandbox.console import clean_exit, say

_PARTS = [
    "delete",
    "lock",
    "ports",
    "hosts",
    "shapes",
    "release",
    "preview",
    "protection",
    "history",
    "waivers",
    "proportion",
    "path",
    "backfill",
    "tenfold",
]


def _results(args: argparse.Namespace) -> Iterator[Result]:
    parts = set(args.only or set(_PARTS) - {"release"})
    if parts - {"backfill", "tenfold"}:
        with cloud.running("full", {"neutron": api_calls.QUIET_NEUTRON}, report=say) as running:
            if "delete" in parts:
                # First: a host that has servers can't be given a zone.
                yield from deletion.deleting(running, max(args.rounds // 8, 1))
            if "lock" in parts:
                yield from api_calls.locking(running, args.rounds)
            if "ports" in parts:
                yield from api_calls.ports(running, args.rounds)
            if "hosts" in parts:
                yield from hosts.silent_hosts(running)
            if "protection" in parts:
                yield from preview.weakened_locks(running, max(args.rounds // 8, 1))
            # Nova takes no part in the rest, and its idle processes would only add noise.
            running.stop(*running.names("nova"))
            if "shapes" in parts:
                yield from shapes.waived_nodes(running, args.nodes)
                yield from shapes.mesh(running, args.nodes)
            if "preview" in parts:
                yield from preview.against_refusals(running, max(args.rounds // 8, 1))
            if "release" in parts:
                yield from release.side_by_side(
                    running, args.against, args.events, args.rounds // 2
                )
            if "history" in parts:
                yield from history.events(running, args.events, args.rounds // 2)
                yield from history.ended_waivers(running, args.rounds // 2)
            if "waivers" in parts:
                yield from waivers.waived_writes(running, args.rounds // 2)
            if "proportion" in parts:
                yield from proportion.in_a_crowd(running, args.rounds // 8 + 1)
            if "path" in parts:
                yield from path.guarded_writes(running, args.rounds // 2)
    if "backfill" in parts:
        say(f"Seeding a cloud of {args.servers:,} servers")
        yield from backfill.backfill(args.servers)
    if "tenfold" in parts:
        say(f"Seeding clouds of {args.servers:,} and {10 * args.servers:,} servers")
        yield from backfill.tenfold(args.servers)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m sandbox bench", description=__doc__)
    parser.add_argument("--only", choices=_PARTS, nargs="+", metavar="PART", help=", ".join(_PARTS))
    parser.add_argument("--rounds", type=int, default=40, help="timed requests in each process")
    parser.add_argument("--servers", type=int, default=100_000, help="size of the first backfill")
    parser.add_argument("--nodes", type=int, default=300, help="nodes and routers of the shapes")
    parser.add_argument("--events", type=int, default=1_000_000, help="size of the history")
    parser.add_argument("--against", metavar="COMMIT", help="the baseline of --only release")
    args = parser.parse_args()
    if bool(args.against) != ("release" in (args.only or ())):
        parser.error("--only release and --against go together")
    if args.events < 2000:
        parser.error("--events must be 2000 or more")
    if not 30 <= args.nodes <= 1000:
        parser.error("--nodes must be 30 to 1000")
    if args.rounds < 4 or args.servers < 2000 or args.servers % 10:
        parser.error("--rounds must be 4 or more, and --servers a multiple of 10 from 2000")
    missed = False
    with clean_exit():
        for result in _results(args):
            say(str(result))
            missed |= result.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
