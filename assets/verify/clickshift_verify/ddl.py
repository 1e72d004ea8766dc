"""Finds the statements that make tables: those to run beforehand, and those to run when a DAG misses a table."""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from . import sql
from .job import JOB, Side

CREATE = re.compile(
    rf"CREATE\s+(?:OR\s+REPLACE\s+)?(?:TABLE|(?:MATERIALIZED\s+)?VIEW|DICTIONARY)\s+(?:IF\s+NOT\s+EXISTS\s+)?{sql.TABLE}",
    sql.FLAGS,
)
SHAPES_TABLES = re.compile(r"(CREATE(?!\s+(USER|ROLE))|ALTER\s+TABLE|RENAME|EXCHANGE|DROP|INSERT|USE)\b", sql.FLAGS)
TEMPLATED = re.compile(r"\{\{|\{%|%\(\w+\)s")
ROLLBACK = re.compile(r"(^|[._-])(down|undo|rollback)\.sql$", re.IGNORECASE)


@dataclass(frozen=True)
class Statement:
    place: str
    text: str
    database: str = "default"
    rows: bytes | None = None


@dataclass
class Sources:
    schema: list[Statement] = field(default_factory=list)
    # By the table's name: each definition, with the database that it names.
    spare: dict[str, list[tuple[str, Statement]]] = field(default_factory=dict)

    def definition(self, database: str, table: str) -> Statement | None:
        candidates = self.spare.get(table, [])
        fitting = [it for wanted in (database, "") for named, it in candidates if named == wanted]
        return Statement(fitting[0].place, fitting[0].text, database) if fitting else None

    def add(self, name: str, script: str, *, is_schema: bool, rows: bytes | None = None) -> None:
        database = "default"
        for line, text in sql.statements(script):
            statement = Statement(f"{name}:{line}", sql.localised(text), database, rows)
            if created := CREATE.match(text):
                entry = (sql.unquoted(created["database"]), statement)
                self.spare.setdefault(sql.unquoted(created["table"]), []).append(entry)
            if used := re.fullmatch(rf"USE\s+({sql.NAME})", text, sql.FLAGS):
                database = sql.unquoted(used[1])
            elif is_schema and SHAPES_TABLES.match(text):
                self.schema.append(statement)


def find() -> Sources:
    sources = Sources()
    for script in JOB.scripts:
        sources.add(script["name"], script["sql"], is_schema=True, rows=bytes.fromhex(script["rows"]) or None)
    code = dict(_files("*.py"))
    named = {name for text in code.values() for name in re.findall(r"""[\w.-]+\.sql(?=["'])""", text)}
    for path, text in _files("*.sql"):
        # What a task runs must not have been run already.
        is_for_tasks = Path(path).name in named or TEMPLATED.search(text)
        makes_tables = re.search(r"\b(CREATE|ALTER)\s", text, re.IGNORECASE) and not ROLLBACK.search(path)
        sources.add(path, text, is_schema=bool(JOB.reads_repository_ddl and makes_tables and not is_for_tasks))
    for path, text in code.items():
        for literal in _literals(text) if CREATE.search(text) else ():
            sources.add(path, literal, is_schema=False)
    return sources


def _files(pattern: str) -> Iterator[tuple[str, str]]:
    """In the order of the numbers in their names, as migrations are run."""
    tree = Side.BEFORE.tree
    for path in sorted(tree.rglob(pattern), key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path))):
        if path.is_file():
            yield path.relative_to(tree).as_posix(), path.read_text(encoding="utf-8-sig", errors="replace")


def _literals(code: str) -> Iterator[str]:
    with contextlib.suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and CREATE.search(node.value):
                yield node.value
