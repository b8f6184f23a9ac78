"""The statements that a causal read costs. The Galera tests show that they work."""

import types

import pytest
from oslo_db import exception

from nova_port_lock import causal


class Connection:
    dialect = types.SimpleNamespace(name="mysql")
    invalidated = False

    def __init__(self, error=None, **variables):
        self.info, self.statements = {}, []
        self._error, self._variables = error, variables

    def exec_driver_sql(self, statement):
        self.statements.append(statement)
        if self._error and statement.startswith("SELECT"):
            raise self._error
        return list(self._variables.items())


@pytest.mark.parametrize(
    "variables",
    [{}, {"wsrep_on": "OFF", "wsrep_sync_wait": "0"}, {"wsrep_on": "ON", "wsrep_sync_wait": "7"}],
    ids=["MySQL", "MariaDB", "Galera that waits anyway"],
)
def test_a_connection_whose_reads_are_current_is_asked_once_and_no_more(variables):
    connection = Connection(**variables)

    for _ in range(3):
        causal.catch_up(connection)

    assert [statement.split()[0] for statement in connection.statements] == ["SHOW"]


def test_a_wait_that_times_out_is_not_a_deadlock_that_would_be_retried():
    connection = Connection(exception.DBDeadlock(), wsrep_on="ON", wsrep_sync_wait="0")

    with pytest.raises(causal.NodeBehind):
        causal.catch_up(connection)
