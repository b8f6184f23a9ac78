"""Run a cloud until Ctrl-C, for use with your own `openstack`."""

import argparse
import contextlib
import shlex
import signal
import sys

from sandbox import SandboxError, cloud, config, horizon
from sandbox.console import clean_exit, say
from sandbox.site import PASSWORD, PROFILES

_OURS = {"nova": config.DEFAULT_NOVA}
_STOCK = {
    "nova": config.merge(config.DEFAULT_NOVA, config.STOCK_NOVA),
    "neutron": config.STOCK_NEUTRON,
}


def _describe(running: cloud.Cloud) -> None:
    root = running.site.root
    for user in ("alice", "admin"):
        variables = running.client_environment(user).items()
        lines = [f"export {name}={shlex.quote(value)}\n" for name, value in variables]
        (root / f"{user}.rc").write_text("".join(lines))
    say(f"""
Ready. In another terminal:

    . {shlex.quote(f"{sys.prefix}/bin/activate")}    # or use your own openstack
    . {root}/alice.rc    # a member; admin.rc is beside it
    openstack server create --flavor small --image tiny --network private --wait web

Config is in {root}/etc and logs are in {root}/log.
Enter restarts Neutron and Nova. Ctrl-C stops the cloud and deletes it.""")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m sandbox up", description=__doc__)
    parser.add_argument("--profile", choices=PROFILES, default="embedded")
    parser.add_argument(
        "--stock", action="store_true", help="enable neither half, and make no table"
    )
    parser.add_argument("--dashboard", action="store_true", help="run Horizon too")
    args = parser.parse_args()
    overrides = _STOCK if args.stock else _OURS
    with clean_exit(), contextlib.ExitStack() as stack:
        if args.dashboard:
            horizon.prepare()
        starting = cloud.running(args.profile, overrides, report=say, table=not args.stock)
        running = stack.enter_context(starting)
        if args.dashboard:
            say("Starting Horizon")
            url = stack.enter_context(horizon.running(running.site))
            say(f"\nHorizon is at {url}. Log in as alice or admin, with the password {PASSWORD}")
        _describe(running)
        if args.stock:
            conf = running.site.config("neutron")
            say(f"""
Neutron's database has no lock table. Before you enable the plugin, make it:

    neutron-db-manage --config-file {conf} --subproject nova-port-lock upgrade heads""")
        for _ in sys.stdin:
            try:
                running.restart(*running.names("neutron", "nova"))
            except SandboxError as error:
                say(f"{error}\nFix the config and press Enter again.")
            else:
                say("Restarted.")
        signal.pause()


if __name__ == "__main__":
    main()
