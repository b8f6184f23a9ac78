"""Run by alembic, under neutron-db-manage."""

from typing import Any

from alembic import context
from oslo_db.sqlalchemy import engines

# Our own, so that Neutron's migrations never meet a revision they don't know.
_VERSION_TABLE = "alembic_version_nova_port_lock"


def _migrate(**target: Any) -> None:
    context.configure(version_table=_VERSION_TABLE, **target)
    with context.begin_transaction():
        context.run_migrations()


def _main(config: Any) -> None:
    database = config.neutron_config.database
    if context.is_offline_mode():
        _migrate(url=database.connection, dialect_name=database.engine or None)
        return
    engine = engines.create_engine(database.connection)
    try:
        with engine.begin() as connection:
            _migrate(connection=connection)
    finally:
        engine.dispose()


_main(context.config)
