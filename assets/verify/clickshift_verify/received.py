"""The statements that the server received, in a form that does not depend on the protocol."""

from __future__ import annotations

import contextlib
import re
import time
from dataclasses import dataclass

from . import sql
from .server import Address, Refused
from .warehouse import Facet, brief

# The statement that keeps the server up comes from no port.
OF_TASKS = "user = 'default' AND port != 0"
LOG = """SELECT query, query_kind, current_database, tables, Settings, exception, toUInt32(written_rows)
FROM system.query_log WHERE type != 'QueryStart' AND is_initial_query AND NOT is_internal AND user = 'default'
ORDER BY query_start_time_microseconds"""
# What a client asks for its own sake. What SET and USE do shows in the statements after them.
CHATTER = re.compile(
    r"(DESC|DESCRIBE|SET|USE|KILL)\b|SELECT (1( AS check)?$|version\(\)|(currentDatabase|timezone)\(\)$)"
    r"|SELECT .* FROM system\.settings|SELECT \* FROM \(.*\) LIMIT 0$",
    sql.FLAGS,
)
# Of those, the ones whose failure is not the task's.
ASIDE = re.compile(r"KILL\b|SELECT 1$")
CLOSING = re.compile(r"(?:\s+FORMAT\s+(?!ASC\b|DESC\b)\w+|[\s;])+$", re.IGNORECASE)
# They say how values travel. What they do to the values shows in results and tables.
TRANSPORT = re.compile(
    r"(output|input)_format|.*http_|default_format|wait_end_of_query|date_time_input_format|cast_string_to_dynamic"
    r"|low_cardinality_allow_in_native_format|network_|(send|receive)_timeout|database$|enable_producing_buckets"
)
QUERIES = ("Select", "Show", "Exists", "Explain")
# The client broke off, which is the task's doing and no refusal.
BROKEN_OFF = re.compile(r"Code: (32|210|236|394|735)\.")
TARGET = re.compile(rf"INSERT\s+INTO\s+(?:TABLE\s+)?{sql.TABLE}", sql.FLAGS)
MISSING_TABLE = re.compile(
    rf"(?:Table {sql.TABLE}) does(?:n't| not) exist|Unknown table expression identifier '([^']+)'"
)


@dataclass
class Received:
    text: str
    kind: str
    database: str
    tables: list[str]
    settings: dict[str, str]
    error: str
    written_rows: int

    @property
    def target(self) -> str | None:
        found = TARGET.match(self.text)
        return found and f"{sql.unquoted(found['database']) or self.database}.{sql.unquoted(found['table'])}"

    @property
    def reads(self) -> set[str]:
        is_reading = self.kind in ("Select", "Insert", "Create", "Alter", "Delete", "Update", "Optimize")
        return set(self.tables) - {self.target} if is_reading and not sql.brings_rows(self.text) else set()

    @property
    def writes(self) -> set[str]:
        return {self.target} if self.target else set() if self.kind in QUERIES else set(self.tables)

    @property
    def is_refused(self) -> bool:
        return bool(self.error) and not BROKEN_OFF.match(self.error)

    @property
    def reshapes(self) -> bool:
        changes_rows = re.match(r"ALTER\s+TABLE\s+\S+\s+(DELETE|UPDATE|\w+\s+PARTITION)\b", self.text, sql.FLAGS)
        return self.kind == "System" or (self.kind == "Alter" and not changes_rows)

    def missing_table(self) -> tuple[str, str] | None:
        found = MISSING_TABLE.search(self.error)
        if not found:
            return None
        database, _, table = found[3].rpartition(".") if found[3] else (found["database"], "", found["table"])
        return sql.unquoted(database) or self.database, sql.unquoted(table)

    def missing_database(self) -> str | None:
        found = re.search(rf"Database ({sql.NAME}) does(?:n't| not) exist", self.error)
        return found and sql.unquoted(found[1])


def take(server: Address) -> list[Received]:
    """All since the last call. What is still running is stopped first."""
    _settle(server)
    server.send("SYSTEM FLUSH LOGS query_log")
    usual = dict(map(tuple, server.rows("SELECT name, value FROM system.settings WHERE changed")))  # type: ignore[arg-type]
    found = [Received(*row) for row in server.rows(LOG)]
    server.send("TRUNCATE TABLE system.query_log")
    for it in found:
        it.settings = {k: v for k, v in it.settings.items() if usual.get(k) != v and not TRANSPORT.match(k)}
        it.text, it.error = CLOSING.sub("", sql.without_comments(it.text)), brief(it.error)
    return [it for it in found if not CHATTER.match(it.text) or (it.error and not ASIDE.match(it.text))]


def _settle(server: Address) -> None:
    """A statement is logged a moment after its answer."""
    for _ in range(50):
        if not server.rows(f"SELECT 1 FROM system.processes WHERE {OF_TASKS}"):
            return
        time.sleep(0.02)
    with contextlib.suppress(Refused):
        server.send(f"KILL QUERY WHERE {OF_TASKS} SYNC")


def facets(server: Address, received: list[Received]) -> dict[str, Facet]:
    rows: list[list[str]] = []
    for it in received:
        brings_rows = sql.brings_rows(it.text) or (it.kind == "Insert" and not re.search("SELECT", it.text, sql.FLAGS))
        if it.error or (brings_rows and not it.written_rows):
            continue
        # The rows are compared where they land, in however many batches they came.
        text = f"INSERT INTO {it.target} VALUES" if brings_rows else _formatted(server, it.text)
        tables = sorted(name for name in it.tables if not name.startswith(("system.", "_")) and ".inner" not in name)
        settings = ", ".join(f"{k} = {v}" for k, v in sorted(it.settings.items()))
        row = [text, ", ".join(tables), settings]
        # A client may also ask again, to learn the columns of an empty result.
        if rows[-1:] != [row] or not (brings_rows or it.kind in QUERIES):
            rows.append(row)
    columns = ["SQL", "tables", "settings"]
    return {f"statement {number}": {"columns": columns, "rows": [row]} for number, row in enumerate(rows, 1)}


def _formatted(server: Address, text: str) -> str:
    try:
        return re.sub(
            r" FORMAT \w+(?= SETTINGS|$)", "", server.rows(f"SELECT formatQuerySingleLine({sql.literal(text)})")[0][0]
        )
    except Refused:
        return text
