"""Read all of Neutron's database and of OVN's northbound one, and put them back as they were."""

from __future__ import annotations

import dataclasses
import json
import time

import sqlalchemy as sa

from sandbox import ovn
from sandbox.packets.namespace import run

# Heartbeats, the counter that only ever goes up, and the history of the requests.
_NOT_STATE = {"ovn_hash_ring", "NB_Global", "port_lock_events"}
# What ovn-northd writes.
_NORTHDS = {"_version", "up", "dynamic_addresses"}


@dataclasses.dataclass(frozen=True)
class State:
    # By table: a set of rows, each a tuple of (column, value).
    tables: dict
    # By table: the rows by their UUID, as OVSDB sends them. Empty without OVN.
    northbound: dict

    def rows(self, table, **where):
        found = (dict(row) for row in self.tables[table])
        return [row for row in found if where.items() <= row.items()]

    def changed_tables(self, other):
        return {name for name, rows in self.tables.items() if rows != other.tables[name]}


class _Sql:
    def __init__(self, engine):
        self._connection = engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        self._mariadb = engine.dialect.name != "sqlite"
        self._names = sorted(set(sa.inspect(engine).get_table_names()) - _NOT_STATE)
        self._read = {}
        self._run = self._connection.exec_driver_sql
        if self._mariadb:
            self._run("SET foreign_key_checks = 0")

    def close(self):
        self._connection.close()

    def _rows(self, name):
        result = self._run(f"SELECT * FROM `{name}`")
        columns = list(result.keys())
        return frozenset(tuple(zip(columns, row)) for row in result)

    def read(self):
        if not self._mariadb:
            return {name: self._rows(name) for name in self._names}
        # One query for the 200 tables, of which a request changes a few.
        sums = self._run("CHECKSUM TABLE " + ", ".join(f"`{name}`" for name in self._names)).all()
        for name, (_, checksum) in zip(self._names, sums):
            if name not in self._read or self._read[name][0] != checksum:
                self._read[name] = (checksum, self._rows(name))
        return {name: rows for name, (_, rows) in self._read.items()}

    def write(self, now, wanted):
        mark, equals = ("%s", "<=>") if self._mariadb else ("?", "IS")
        self._run("BEGIN")
        for name, rows in wanted.items():
            for row in now[name] - rows:
                columns, values = zip(*row)
                where = " AND ".join(f"`{column}` {equals} {mark}" for column in columns)
                self._run(f"DELETE FROM `{name}` WHERE {where}", values)
            for row in rows - now[name]:
                marks = ", ".join([mark] * len(row))
                self._run(f"REPLACE INTO `{name}` VALUES ({marks})", tuple(dict(row).values()))
        self._run("COMMIT")


class _Northbound:
    def __init__(self, site):
        self._remote = ovn.remote(site, "ovn-nb")
        schema = self._client("get-schema", "OVN_Northbound")
        self._names = sorted(set(schema["tables"]) - _NOT_STATE)

    def _client(self, command, argument):
        return json.loads(run("ovsdb-client", command, self._remote, argument))

    def _transact(self, operations):
        results = self._client("transact", json.dumps(["OVN_Northbound", *operations]))
        assert not [each for each in results if each and "error" in each], results
        return results

    def read(self):
        selects = [{"op": "select", "table": name, "where": []} for name in self._names]
        return {
            name: {
                row.pop("_uuid")[1]: {k: v for k, v in row.items() if k not in _NORTHDS}
                for row in result["rows"]
            }
            for name, result in zip(self._names, self._transact(selects))
        }

    def write(self, now, wanted):
        operations = []
        for name, rows in wanted.items():
            for id_ in rows.keys() | now[name].keys():
                old, new = now[name].get(id_), rows.get(id_)
                where = {"table": name, "where": [["_uuid", "==", ["uuid", id_]]]}
                if old is None:
                    operations.append({"op": "insert", "table": name, "uuid": id_, "row": new})
                elif new is None:
                    operations.append({"op": "delete", **where})
                elif old != new:
                    row = {column: value for column, value in new.items() if value != old[column]}
                    operations.append({"op": "update", "row": row, **where})
        self._transact(operations)


class Databases:
    def __init__(self, cloud):
        self._northbound = _Northbound(cloud.site) if cloud.site.ovn else None
        self._sql = _Sql(cloud.database("neutron"))

    def close(self):
        self._sql.close()

    def read(self):
        return State(self._sql.read(), self._northbound.read() if self._northbound else {})

    def settled(self, pause=0.1):
        """The state, once Neutron has stopped reacting to OVN's events."""
        state = self.read()
        for _ in range(200):
            time.sleep(pause)
            state, previous = self.read(), state
            if state == previous:
                return state
        raise AssertionError(f"These tables keep changing: {state.changed_tables(previous)}")

    def restore(self, wanted):
        if self.read() == wanted:
            return wanted
        now = self.settled()
        self._sql.write(now.tables, wanted.tables)
        if self._northbound:
            self._northbound.write(now.northbound, wanted.northbound)
        return self.settled()

    def empty(self, *names):
        tables = self._sql.read()
        self._sql.write(tables, dict.fromkeys(names, frozenset()))
