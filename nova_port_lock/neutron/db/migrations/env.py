"""Run by alembic, under neutron-db-manage."""

from alembic import context
from oslo_config import cfg
from oslo_db.sqlalchemy import engines
from sqlalchemy import String
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.schema import CreateTable
from sqlalchemy.sql.compiler import DDLCompiler

# Our own, so that Neutron's migrations never meet a revision they don't know.
_VERSION_TABLE = "alembic_version_nova_port_lock"

# Our columns to which a revision gives the collation of one of Neutron's.
_COLLATIONS = {
    "port_locks": {"id": ("ports", "device_id"), "project_id": ("ports", "project_id")},
    "address_locks": {
        "floatingip_id": ("floatingips", "id"),
        "port_id": ("ports", "id"),
        "router_id": ("routers", "id"),
    },
}
_FILL_IN = """SET @ddl = REPLACE(@ddl, '{placeholder}', (
    SELECT COALESCE(MAX(collation_name), @@collation_database) FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = '{table}' AND column_name = '{column}'
))"""


def _create_with_collations(create: CreateTable, compiler: DDLCompiler, **options: object) -> str:
    """With --sql a revision can't look a collation up, so the script does when it is run."""
    lookups = []
    for name, (table, column) in _COLLATIONS.get(create.element.name, {}).items():
        placeholder = f"collation_of_{table}_{column}"
        kind = create.element.c[name].type
        assert isinstance(kind, String)
        kind.collation = placeholder
        lookups.append(_FILL_IN.format(placeholder=placeholder, table=table, column=column))
    statement: str = compiler.visit_create_table(create, **options)
    if not lookups:
        return statement
    text = statement.strip().replace("'", "''")
    run = ["PREPARE ddl FROM @ddl", "EXECUTE ddl", "DEALLOCATE PREPARE ddl"]
    return ";\n".join([f"SET @ddl = '{text}'", *lookups, *run])


def _migrate() -> None:
    with context.begin_transaction():
        context.run_migrations()


def _main(conf: cfg.ConfigOpts) -> None:
    if context.is_offline_mode():
        compiles(CreateTable, "mysql", "mariadb")(_create_with_collations)
        dialect = conf.database.engine or None
        context.configure(
            url=conf.database.connection, dialect_name=dialect, version_table=_VERSION_TABLE
        )
        _migrate()
        return
    engine = engines.create_engine(conf.database.connection)
    try:
        with engine.begin() as connection:
            context.configure(connection, version_table=_VERSION_TABLE)
            _migrate()
    finally:
        engine.dispose()


_main(vars(context.config)["neutron_config"])
