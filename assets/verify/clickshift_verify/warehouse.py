"""The tables of one side's server: brought to the same start for each DAG run, and read after each task."""

from __future__ import annotations

import contextlib
import hashlib
import re
from dataclasses import dataclass, field
from typing import Any

from . import ddl, seeds, sql
from .job import JOB
from .server import Refused, Server, Stopped

Table = tuple[str, str]
Facet = dict[str, Any]
OWN = "lower(database) NOT IN ('system', 'information_schema') AND NOT is_temporary"
HOLDS_ROWS = re.compile(r"MergeTree$|Log$|^(Memory|Join|EmbeddedRocksDB)$")
MOST_ROWS = 2000


@dataclass
class Needs:
    """What a DAG has turned out to need, beyond the schema."""

    databases: set[str] = field(default_factory=set)
    tables: list[ddl.Statement] = field(default_factory=list)
    rows: set[Table] = field(default_factory=set)
    connections: set[str] = field(default_factory=set)


def brief(error: object) -> str:
    """A server's error, without its stack trace."""
    return re.split(r"\n|,? Stack trace| \(version ", str(error).replace(".\nDB::", ". DB::"))[0][:400]


class Warehouse:
    def __init__(self, sources: ddl.Sources) -> None:
        self.server = Server()
        self.address = self.server.address
        self._sources = sources
        self.notices: set[str] = set()
        # The tables that nothing has filled yet in this run.
        self.empty: set[Table] = set()
        self._load()

    def _load(self) -> None:
        for (database,) in self._databases():
            self.address.send(f"DROP DATABASE {sql.name(database)} SYNC", database="system", check_table_dependencies=0)
        named = {it["database"] for side in JOB.connections.values() for it in side.values() if it["database"]}
        for database in {"default", *named}:
            self._create_database(database)
        pending = self._sources.schema
        while True:  # A statement may rest on one in a later file.
            failed = [(it, error) for it in pending if (error := self._run(it))]
            if len(failed) in (0, len(pending)):
                break
            pending = [statement for statement, _ in failed]
        self.notices.update(f"{statement.place} did not load: {error}" for statement, error in failed)
        self._start, self._start_databases = self._listing(), self._databases()
        filled = [table for table, (_, engine, rows) in self._start.items() if rows != 0 and HOLDS_ROWS.search(engine)]
        self._start_rows = {it: self.address.send(f"SELECT * FROM {sql.name(*it)} FORMAT Native") for it in filled}
        self._now, self._is_reshaped = self._start, False
        self._written: set[Table] = set()

    def _create_database(self, database: str) -> None:
        self.address.send(f"CREATE DATABASE IF NOT EXISTS {sql.name(database)}", database="system")

    def _run(self, statement: ddl.Statement) -> str | None:
        created = ddl.CREATE.match(statement.text)
        try:
            self._create_database(statement.database)
            if created and created["database"]:
                self._create_database(sql.unquoted(created["database"]))
            self.address.send(statement.text, statement.rows, database=statement.database)
        except Refused as error:
            return None if "DATABASE_ALREADY_EXISTS" in str(error) else brief(error)
        return None

    def _databases(self) -> list[list[str]]:
        return self.address.rows(
            "SELECT name FROM system.databases WHERE lower(name) NOT IN ('system', 'information_schema')"
        )

    def _listing(self) -> dict[Table, tuple[str, str, int | None]]:
        rows = self.address.rows(
            f"SELECT database, name, uuid, engine, toUInt32(total_rows) FROM system.tables WHERE {OWN}"
        )
        return {(database, name): (uuid, engine, count) for database, name, uuid, engine, count in rows}

    def recover(self) -> None:
        self.server.restart()
        self._load()

    def prepare(self, needs: Needs) -> None:
        try:
            self._restore()
        except (Refused, Stopped):
            self.recover()
        for database in needs.databases:
            self._create_database(database)
        # What was found missing last may be what an earlier one rests on.
        for statement in reversed(needs.tables):
            if error := self._run(statement):
                self.notices.add(f"{statement.place} did not load: {error}")
        for table in sorted(needs.rows):
            try:
                seeds.fill(self.address, *table)
            except Refused as error:
                self.notices.add(f"no rows could be generated for {'.'.join(table)}: {brief(error)}")
        self._now = self._listing()
        self._written = {table for table in self._now if self._now[table] != self._start.get(table)} | needs.rows
        self.empty = {table for table, (_, engine, rows) in self._now.items() if not rows and HOLDS_ROWS.search(engine)}

    def _restore(self) -> None:
        """Undoes only what the last run did, so that a large schema is not loaded again for each DAG."""
        now = self._listing()
        is_replaced = any(now.get(table, ("",))[0] != uuid for table, (uuid, _, _) in self._start.items())
        refilled = self._written & self._start_rows.keys()
        has_views = any(engine == "MaterializedView" for _, engine, _ in self._start.values())
        if self._is_reshaped or is_replaced or (refilled and has_views) or self._databases() != self._start_databases:
            return self._load()
        for table in now.keys() - self._start.keys():
            kind = "DICTIONARY" if now[table][1] == "Dictionary" else "TABLE"
            self.address.send(f"DROP {kind} IF EXISTS {sql.name(*table)} SYNC", check_table_dependencies=0)
        for table in self._written & self._start.keys():
            if HOLDS_ROWS.search(now[table][1]):
                self.address.send(f"TRUNCATE TABLE {sql.name(*table)} SYNC")
            if rows := self._start_rows.get(table):
                self.address.send(f"INSERT INTO {sql.name(*table)} FORMAT Native", rows)

    def changes(self, written: set[str], is_reshaped: bool) -> dict[str, Facet]:
        """The contents of each table that the last task wrote to, or that has changed in another way."""
        earlier, self._now = self._now, self._listing()
        self._is_reshaped |= is_reshaped
        tables = {
            it for it in {*earlier, *self._now} if ".".join(it) in written or earlier.get(it) != self._now.get(it)
        }
        self._written |= tables
        facets = {}
        for table in sorted(tables & self._now.keys()):
            # The table inside a materialized view has a random name.
            name = re.sub(r"\.inner_id\..*", "(inside a view)", table[1])
            if HOLDS_ROWS.search(self._now[table][1]):
                with contextlib.suppress(Refused):
                    facets[f"table {table[0]}.{name}"] = self._contents(table)
        return facets

    def _contents(self, table: Table) -> Facet:
        query = f"SELECT * FROM {sql.name(*table)} FORMAT TSVWithNames"
        text = self.address.send(query, asterisk_include_materialized_columns=1).decode(errors="backslashreplace")
        header, *lines = text.removesuffix("\n").split("\n")
        columns, rows = header.split("\t"), sorted(line.split("\t") for line in lines)
        if len(rows) > MOST_ROWS:
            # A digest for each column, so that one which holds the clock does not hide the others.
            digests = [hashlib.sha1("\n".join(sorted(it)).encode()).hexdigest()[:12] for it in zip(*rows)]
            rows = [[f"{len(rows)} rows, digest {digest}" for digest in digests]]
        return {"columns": columns, "rows": rows}
