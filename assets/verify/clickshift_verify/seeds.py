"""Generated rows, the same on every run, around the logical date."""

from __future__ import annotations

import re

from . import sql
from .job import JOB
from .server import Address

ROWS = 24


def fill(server: Address, database: str, table: str) -> None:
    columns = server.rows(
        f"SELECT name, type FROM system.columns WHERE database = {sql.literal(database)} "
        f"AND table = {sql.literal(table)} AND default_kind IN ('', 'DEFAULT') "
        "AND NOT startsWith(type, 'AggregateFunction') ORDER BY position"
    )
    names = ", ".join(sql.name(name) for name, _ in columns)
    values = [_value(kind, place) for place, (_, kind) in enumerate(columns)]
    random = [f"c{place} {kind}" for place, (_, kind) in enumerate(columns) if values[place] == f"c{place}"]
    structure = sql.literal(", ".join(["unused UInt8", *random]))
    source = (
        f"SELECT *, rowNumberInAllBlocks() AS n FROM (SELECT * FROM generateRandom({structure}, 1, 8, 3) LIMIT {ROWS})"
    )
    server.send(f"INSERT INTO {sql.name(database, table)} ({names}) SELECT {', '.join(values)} FROM ({source})")


def _value(kind: str, place: int) -> str:
    """Small numbers and few words, so that joins and groups meet."""
    inner = re.sub(r"^(?:(?:LowCardinality|Nullable)\()*", "", kind)
    if inner.startswith("Date"):
        value = f"toDateTime({sql.literal(JOB.date)}) + toIntervalHour(toInt64(n) * 3 - 24)"
    elif re.match(r"U?Int\d", inner):
        value = "1" if inner.startswith("Int8") else "n % 2" if inner.startswith("UInt8") else "n + 1"
    elif inner.startswith(("Float", "Decimal")):
        value = "(n % 8 + 1) / 2"
    elif inner.startswith("String"):
        value = "['alpha', 'beta', 'it''s', '50%', 'größe'][n % 5 + 1]"
    elif size := re.match(r"FixedString\((\d+)", inner):
        value = f"repeat(char(65 + n % 3), {size[1]})"
    elif inner.startswith(("JSON", "Dynamic", "Variant")):
        return f"defaultValueOfTypeName({sql.literal(kind)})"
    else:
        return f"c{place}"
    return f"if(n % 7 = 6, NULL, {value})" if "Nullable(" in kind else value
