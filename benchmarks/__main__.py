"""Run the benchmarks on the full profile. Exits with 1 if a target is missed."""

import argparse
import sys

from benchmarks import api_calls, backfill
from sandbox import cloud
from sandbox.console import clean_exit, say


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m sandbox bench", description=__doc__)
    parser.add_argument("--only", choices=["lock", "ports", "backfill"])
    parser.add_argument("--rounds", type=int, default=24, help="timed requests in each process")
    parser.add_argument("--servers", type=int, default=100_000, help="size of the first backfill")
    args = parser.parse_args()
    if args.rounds < 4 or args.servers < 2000 or args.servers % 10:
        parser.error("--rounds must be 4 or more, and --servers a multiple of 10 from 2000")
    missed = False
    overrides = {"neutron": api_calls.QUIET_NEUTRON}
    with clean_exit(), cloud.running("full", overrides, report=say) as running:
        for name, results in (
            ("lock", api_calls.locking(running, args.rounds)),
            ("ports", api_calls.ports(running, args.rounds)),
            ("backfill", backfill.backfill(running, args.servers)),
        ):
            if args.only in (None, name):
                for result in results:
                    say(str(result))
                    missed |= result.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
