"""Read Nova's configuration as nova-manage does."""

import codecs
import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import sqlalchemy as sa
from oslo_config import cfg
from oslo_log import log

from nova_port_lock.compute import conf as options
from nova_port_lock.compute import upstream
from nova_port_lock.sync import notifications
from nova_port_lock.sync.errors import UsageError

# neutronclient warns of its own deprecation, and the others of errors that we report.
_QUIET = [
    f"{library}=ERROR"
    for library in ("neutronclient", "keystoneauth", "stevedore", "oslo_db.sqlalchemy.engines")
]


def _describe_parse_error(error: cfg.ConfigFileParseError) -> str:
    # oslo.config quotes the line, which may hold a password.
    path = error.config_file
    if Path(path).read_bytes().startswith(codecs.BOM_UTF8):
        return f"{path} starts with a byte order mark, which Nova can't read. Save it without one."
    line = re.search(r":(\d+), ", str(error))
    where = f"Line {line[1]} of {path}" if line else path
    return f"{where} is not valid: each line must be a [section], or name = value within one."


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Turn errors in the configuration into one line. Options are only parsed when read."""
    try:
        yield
    except cfg.ConfigFileParseError as error:
        raise UsageError(_describe_parse_error(error)) from error
    except cfg.Error as error:
        raise UsageError(" ".join(str(error).split())) from error


def load(program: str, arguments: Sequence[str]) -> cfg.ConfigOpts:
    conf = cfg.CONF
    try:
        with explained():
            upstream.parse_config([program, *arguments])
            options.register(conf)
            notifications.register(conf)
            _set_up_logging(conf, program)
            _set_up_databases(conf)
    except UnicodeDecodeError as error:
        raise UsageError(
            f"A config file can't be read as {error.encoding}. Save it as UTF-8, and run "
            "this in a UTF-8 locale, such as LC_ALL=C.UTF-8."
        ) from error
    except OSError as error:
        raise UsageError(f"Can't open {error.filename}: {error.strerror}.") from error
    except SystemExit as error:
        # oslo.config has printed the cause, but may exit with 0.
        raise SystemExit(2) from error
    return conf


def _set_up_logging(conf: cfg.ConfigOpts, program: str) -> None:
    if not (conf.log_file or conf.log_dir):
        # oslo.log would choose stdout, which is for the result.
        conf.set_override("use_stderr", True)
    log.set_defaults(default_log_levels=log.get_default_log_levels() + _QUIET)
    log.setup(conf, program)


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
    upstream.configure_databases(conf)
