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
_MAX_TIMEOUT = 3600


def _check(args: argparse.Namespace) -> int:
    # Importing Nova takes seconds, which --help and a usage error needn't wait for.
    # The release check needs its API, which must come first: it chooses oslo.service's backend.
    os.environ["OS_NOVA_DISABLE_EVENTLET_PATCHING"] = "true"
    with imports.faster():
        importlib.import_module("nova.api.openstack")
        from oslo_config import cfg
        from oslo_upgradecheck import upgradecheck

        from nova_port_lock.sync import checks, config

    config.load(PROGRAM, args.oslo)
    # The library takes its output format from a command line of its own.
    argv = ["upgrade", "check", *(["--json"] if args.json else [])]
    return int(upgradecheck.main(cfg.ConfigOpts(), PROGRAM, checks.Checks(args.strict), argv, []))


def _hosts(args: argparse.Namespace) -> int:
    with imports.faster():
        from nova_port_lock.cmd import hosts
        from nova_port_lock.sync import cells, config, survey

    conf = config.load(PROGRAM, args.oslo)
    try:
        with config.explained():
            result = survey.ask_hosts(conf, args.timeout)
    except cells.ApiDatabaseError as error:
        return _failed(args, str(error), 2)
    print(hosts.as_json(result) if args.json else hosts.as_text(result), flush=True)
    for message in result.errors:
        print(f"{PROGRAM}: {message}", file=sys.stderr)
    return 0 if result.all_have_hooks else 1


def _failed(args: argparse.Namespace, message: str, status: int) -> int:
    print(f"{PROGRAM}: {message}", file=sys.stderr)
    if args.json and args.category == "hosts":
        print(json.dumps({"hosts": [], "errors": [message]}))
    elif args.json:
        check = {"check": "Start-up", "result": 2, "details": message}
        print(json.dumps({"name": "Upgrade Check Results", "checks": [check]}))
    return status


def _seconds(text: str) -> float:
    if not 0 < float(text) <= _MAX_TIMEOUT:
        raise argparse.ArgumentTypeError(f"it must be more than 0, and at most {_MAX_TIMEOUT}")
    return float(text)


def _parse() -> argparse.Namespace:
    common = arguments.common(PROGRAM)
    parser = argparse.ArgumentParser(
        PROGRAM,
        epilog="Exit codes: 0 all is well; 1 a warning, or a host that doesn't confirm the hooks; "
        "2 a failure, or a usage or config error; 255 an unexpected error.",
        parents=[common],
    )
    commands = parser.add_subparsers(dest="category", required=True)
    upgrade = commands.add_parser("upgrade", help="check that server locks protect ports here")
    upgrade.add_argument("action", choices=["check"])
    upgrade.add_argument(
        "--strict", action="store_true", help="check as if in_use_protection were enforced"
    )
    hosts = commands.add_parser("hosts", help="ask each compute and conductor for the hooks")
    hosts.add_argument(
        "--timeout", type=_seconds, default=10, help="seconds to wait for all answers (default: 10)"
    )
    # In two steps, so that the common flags may stand before the command or after it.
    args, rest = common.parse_known_args()
    parser.parse_args(rest, args)
    arguments.require_nova(parser)
    return args


def main() -> int:
    args = _parse()
    try:
        return _hosts(args) if args.category == "hosts" else _check(args)
    except (UsageError, UnsupportedUpstream) as error:
        return _failed(args, str(error), 2)
    except Exception as error:
        # Left to Python, the exit code would be 1, which means a mere warning.
        traceback.print_exc()
        return _failed(args, f"Unexpected error: {error!r}", 255)
