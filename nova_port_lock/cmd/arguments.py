"""The arguments that both commands share."""

from __future__ import annotations

import argparse
import importlib.util
import sys
import warnings

from nova_port_lock import __version__


class _PassOn(argparse.Action):
    """Keep an option for oslo.config, in order: later files override earlier ones."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        word = option_string if self.nargs == 0 else f"{option_string}={values}"
        namespace.oslo = [*namespace.oslo, word]


def parser(program: str, description: str, epilog: str) -> argparse.ArgumentParser:
    """Our flags stay out of oslo.config, which would also read them from nova.conf."""
    new = argparse.ArgumentParser(
        prog=program, description=description, epilog=epilog, allow_abbrev=False
    )
    new.add_argument("--version", action="version", version=__version__)
    new.set_defaults(oslo=[])
    group = new.add_argument_group("configuration, as for nova-manage")
    for option, metavar, text in (
        ("--config-file", "FILE", "Nova's config file; repeatable (default: /etc/nova/nova.conf)"),
        ("--config-dir", "DIR", "a folder of *.conf files, read in alphabetical order"),
        ("--log-file", "FILE", "where to log, instead of where nova.conf says"),
    ):
        group.add_argument(option, action=_PassOn, metavar=metavar, help=text)
    group.add_argument("--debug", action=_PassOn, nargs=0, help="log at DEBUG level")
    return new


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    args = parser.parse_intermixed_args()
    # The scripts are also installed beside Neutron and the CLI.
    if importlib.util.find_spec("nova") is None:
        parser.exit(2, f"{parser.prog}: Nova is not installed here. Run this where nova-api is.\n")
    if not sys.warnoptions:
        # Importing Nova prints a page of its libraries' deprecation warnings.
        warnings.simplefilter("ignore")
    return args
