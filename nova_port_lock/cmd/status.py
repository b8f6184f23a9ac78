"""nova-port-lock-status: is this cloud ready for port locks?"""

import sys

from nova_port_lock.cmd import arguments
from nova_port_lock.patching import UnsupportedUpstream
from nova_port_lock.sync.errors import UsageError

PROGRAM = "nova-port-lock-status"


def main() -> int:
    parser = arguments.parser(
        PROGRAM,
        "Check that server locks protect ports on this cloud.",
        "Exit codes: 0 all checks pass; 1 a warning; 2 a failure, or a usage or config error.",
    )
    parser.add_argument("category", choices=["upgrade"])
    parser.add_argument("action", choices=["check"])
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    args = arguments.parse(parser)
    try:
        # Importing Nova takes seconds, which --help and a usage error needn't wait for.
        from oslo_config import cfg
        from oslo_upgradecheck import upgradecheck

        from nova_port_lock.sync import checks, config

        config.load(PROGRAM, args.oslo)
    except (UsageError, UnsupportedUpstream) as error:
        print(f"{PROGRAM}: {error}", file=sys.stderr)
        return 2
    # The library takes its output format from a command line of its own.
    argv = ["upgrade", "check", *(["--json"] if args.json else [])]
    return int(upgradecheck.main(cfg.ConfigOpts(), PROGRAM, checks.Checks(), argv, []))
