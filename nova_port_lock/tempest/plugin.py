"""Tell Tempest where our tests are."""

from __future__ import annotations

from pathlib import Path

from oslo_config import cfg
from tempest.test_discover import plugins

_GROUP = "service_available"
_OPTIONS = [
    cfg.BoolOpt(
        "port_lock",
        default=True,
        help="Whether the cloud is meant to have nova-port-lock. If true, its tests fail where "
        "either half is missing. If false, they are skipped.",
    ),
]


class PortLockPlugin(plugins.TempestPlugin):
    def load_tests(self) -> tuple[str, str]:
        """The folder of the tests, and the folder that their module names start from."""
        here = Path(__file__).parent
        return str(here / "tests"), str(here.parent.parent)

    def register_opts(self, conf: cfg.ConfigOpts) -> None:
        conf.register_opts(_OPTIONS, group=_GROUP)

    def get_opt_lists(self) -> list[tuple[str, list[cfg.BoolOpt]]]:
        return [(_GROUP, _OPTIONS)]
