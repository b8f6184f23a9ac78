"""Run a cloud until Ctrl-C, for use with your own `openstack`."""

import argparse
import shlex
import signal
import sys

from sandbox import SandboxError, cloud, config
from sandbox.console import clean_exit, say
from sandbox.site import PROFILES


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
    parser.add_argument("--stock", action="store_true", help="enable neither half")
    args = parser.parse_args()
    stock = {"nova": config.STOCK_NOVA, "neutron": config.STOCK_NEUTRON} if args.stock else {}
    with clean_exit(), cloud.running(args.profile, stock, report=say) as running:
        _describe(running)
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
