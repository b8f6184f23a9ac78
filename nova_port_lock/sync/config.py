"""Read Nova's configuration as nova-manage does."""

import contextlib
import io
from collections.abc import Iterator, Sequence

import oslo_messaging
import sqlalchemy as sa
from nova import config as nova_config
from nova.db.api import api as api_db
from nova.db.main import api as main_db
from oslo_config import cfg
from oslo_log import log

from nova_port_lock.compute import conf as options
from nova_port_lock.sync.errors import UsageError

# neutronclient warns of its own deprecation, and the others of errors that we report.
_QUIET = [
    f"{library}=ERROR"
    for library in ("neutronclient", "keystoneauth", "stevedore", "oslo_db.sqlalchemy.engines")
]


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Turn errors in the configuration into one line. Options are only parsed when read."""
    try:
        yield
    except cfg.ConfigFileParseError as error:
        # Not oslo.config's own words: they quote the line, which may hold a password.
        raise UsageError(
            f"{error.config_file} is not valid. Each line must be a [section], or name = value "
            "within one, and the file must not start with a byte order mark."
        ) from error
    except cfg.Error as error:
        raise UsageError(" ".join(str(error).split())) from error


def load(program: str, arguments: Sequence[str]) -> cfg.ConfigOpts:
    conf = cfg.CONF
    try:
        with explained():
            _parse(program, arguments)
            options.register(conf)
            # The only public way to register oslo.messaging's options. It opens no connection.
            oslo_messaging.get_notification_transport(conf, "fake:/")
            _set_up_logging(conf, program)
            _set_up_databases(conf)
    except UnicodeDecodeError as error:
        raise UsageError(
            f"A config file can't be read as {error.encoding}. Save it as UTF-8, and run "
            "this in a UTF-8 locale, such as LC_ALL=C.UTF-8."
        ) from error
    except ValueError as error:
        raise UsageError(str(error)) from error
    except OSError as error:
        raise UsageError(f"Can't open {error.filename}: {error.strerror}.") from error
    return conf


def _parse(program: str, arguments: Sequence[str]) -> None:
    printed = io.StringIO()
    try:
        with contextlib.redirect_stderr(printed):
            # No RPC, and so no notification drivers: a command must not load the hooks.
            nova_config.parse_args([program, *arguments], configure_db=False, init_rpc=False)
    except SystemExit as error:
        # What oslo.config does about a bad value of an option that is also a flag, like debug.
        raise UsageError(f"A config file has a bad value: {printed.getvalue().strip()}") from error


def _set_up_logging(conf: cfg.ConfigOpts, program: str) -> None:
    if not (conf.log_file or conf.log_dir):
        # oslo.log would choose stdout, which is for the result.
        conf.set_override("use_stderr", True)
    log.set_defaults(default_log_levels=log.get_default_log_levels() + _QUIET)
    try:
        log.setup(conf, program)
    except (log.LogConfigError, RuntimeError, ValueError) as error:
        raise UsageError(
            f"Can't set up logging; check log_config_append and the other log options: {error}"
        ) from error


def _set_up_databases(conf: cfg.ConfigOpts) -> None:
    if not conf.api_database.connection:
        raise UsageError(
            "[api_database] connection is not set. Pass the config file of nova-api "
            "with --config-file."
        )
    try:
        # This loads the driver, and opens no connection.
        sa.create_engine(conf.api_database.connection)
    except (sa.exc.ArgumentError, ImportError, ValueError) as error:
        # Not the error's own words, which may quote the password.
        raise UsageError(
            "[api_database] connection is not a URL for an installed driver, like "
            "mysql+pymysql://USER:PASSWORD@HOST/nova_api"
        ) from error
    for group in ("database", "api_database"):
        # By default, oslo.db would retry a cell that is down for 100 s.
        conf.set_override("max_retries", 0, group)
    main_db.configure(conf)
    api_db.configure(conf)
