"""The arguments that both commands share."""

import argparse
import importlib.util
import sys
import warnings

from nova_port_lock import __version__


def common(program: str) -> argparse.ArgumentParser:
    """A parent parser. It keeps oslo.config's flags in `oslo`, in order, as later files win.

    Our own flags stay out of oslo.config, which would also read them from nova.conf.
    """
    parser = argparse.ArgumentParser(program, add_help=False, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(oslo=[])
    add = parser.add_argument_group("configuration, as for nova-manage").add_argument
    for flag, metavar, text in (
        ("--config-file", "FILE", "Nova's config file; repeatable (default: /etc/nova/nova.conf)"),
        ("--config-dir", "DIR", "a folder of *.conf files, read in alphabetical order"),
        ("--log-file", "FILE", "where to log, instead of where nova.conf says"),
    ):
        add(flag, action="append", dest="oslo", type=f"{flag}=".__add__, metavar=metavar, help=text)
    add("--debug", action="append_const", dest="oslo", const="--debug", help="log at DEBUG level")
    return parser


def require_nova(parser: argparse.ArgumentParser) -> None:
    # The scripts are also installed beside Neutron and the CLI.
    if importlib.util.find_spec("nova") is None:
        parser.exit(2, f"{parser.prog}: Nova is not installed here. Run this where nova-api is.\n")
    if not sys.warnoptions:
        # Importing Nova prints a page of its libraries' deprecation warnings.
        warnings.simplefilter("ignore")
