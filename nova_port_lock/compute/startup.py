"""Set Nova up inside one of our commands, as nova-manage does."""

from typing import Any

from nova import config as nova_config
from nova.db.api import api as api_db
from nova.db.main import api as main_db


def parse_config(argv: list[str]) -> None:
    # No RPC, and so no notification drivers: a command must not load the hooks.
    nova_config.parse_args(argv, configure_db=False, init_rpc=False)


def configure_databases(conf: Any) -> None:
    main_db.configure(conf)
    api_db.configure(conf)
