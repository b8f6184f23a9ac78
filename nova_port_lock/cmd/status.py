"""nova-port-lock-status: is this cloud ready for port locks?"""

import argparse
import importlib
import json
import os
import sys
import traceback

from nova_port_lock.cmd import arguments, imports
from nova_port_lock.patching import UnsupportedUpstream
from nova_port_lock.sync.errors import UsageError

PROGRAM = "nova-port-lock-status"


def _check(args: argparse.Namespace) -> int:
    # Importing Nova takes seconds, which --help and a usage error needn't wait for.
    # The release check needs its API, which must come first: it chooses oslo.service's backend.
    os.environ["OS_NOVA_DISABLE_EVENTLET_PATCHING"] = "true"
    with imports.hurried():
        importlib.import_module("nova.api.openstack")
        from oslo_config import cfg
        from oslo_upgradecheck import upgradecheck

        from nova_port_lock.sync import checks, config

    config.load(PROGRAM, args.oslo)
    # The library takes its output format from a command line of its own.
    argv = ["upgrade", "check", *(["--json"] if args.json else [])]
    return int(upgradecheck.main(cfg.ConfigOpts(), PROGRAM, checks.Checks(args.strict), argv, []))


def _failed(args: argparse.Namespace, message: str, status: int) -> int:
    print(f"{PROGRAM}: {message}", file=sys.stderr)
    if args.json:
        check = {"check": "Start-up", "result": 2, "details": message}
        print(json.dumps({"name": "Upgrade Check Results", "checks": [check]}))
    return status


def main() -> int:
    parser = arguments.parser(
        PROGRAM,
        "Check that server locks protect ports on this cloud.",
        "Exit codes: 0 all checks pass; 1 a warning; 2 a failure, or a usage or config error; "
        "255 an unexpected error.",
    )
    parser.add_argument("category", choices=["upgrade"])
    parser.add_argument("action", choices=["check"])
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    parser.add_argument(
        "--strict",
        action="store_true",
        help="fail if Neutron's [nova] account can't do what in_use_protection = enforce needs",
    )
    args = arguments.parse(parser)
    try:
        return _check(args)
    except (UsageError, UnsupportedUpstream) as error:
        return _failed(args, str(error), 2)
    except Exception as error:
        # Left to Python, the exit code would be 1, which means a mere warning.
        traceback.print_exc()
        return _failed(args, f"Unexpected error: {error!r}", 255)
