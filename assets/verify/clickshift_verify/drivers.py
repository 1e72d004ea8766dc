"""Stands where each driver would talk to the server, and writes down what it was asked to send in one form."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from datetime import timezone
from types import GeneratorType, SimpleNamespace
from typing import Any

import clickhouse_connect
import clickhouse_driver
from clickhouse_connect.datatypes.registry import get_from_name
from clickhouse_connect.driver.query import QueryContext, QueryResult
from clickhouse_connect.driver.summary import QuerySummary
from clickhouse_driver.util.escape import escape_param

from .job import NotSupplied
from .stand_ins import HOST_SUFFIX

Statement = dict[str, Any]
sent: list[Statement] = []

# Both drivers give every query this answer, so that both sides take the same path.
ANSWER, COLUMN, TYPE = [(1,)], "value", "UInt8"
IN_UTC = SimpleNamespace(server_info=SimpleNamespace(get_timezone=lambda: "UTC", timezone="UTC"))
SERVER_SIDE = re.compile(r"\{\w+:[^}]+\}")
ROW_INSERT = re.compile(r"\bINTO\s+(?:TABLE\s+)?([^\s(]+)\s*(?:\(([^)]*)\))?", re.IGNORECASE)
INLINE_SETTING = re.compile(r"(\w+)\s*=\s*'?([^\s,']*)")
CLOSING_FORMAT = re.compile(r"\sFORMAT\s+(?!ASC\b|DESC\b)\w+(?=(\s+SETTINGS\b[^;]*)?[\s;]*(--.*\s*)*$)", re.IGNORECASE)
# It changes when an error is reported, and not what is run.
TRANSPORT_SETTING = "wait_end_of_query"


def _text(value: Any) -> str:
    return str(int(value)) if isinstance(value, bool) else str(value)


def _unquoted(name: str) -> str:
    return re.sub('[`"]', "", name.strip())


def _bound(sql: str, parameters: Any) -> str:
    """One formatter serves both sides: the drivers spell some equal values differently."""
    if isinstance(parameters, Mapping):
        return sql % {name: escape_param(value, IN_UTC) for name, value in parameters.items()}
    return sql % tuple(escape_param(value, IN_UTC) for value in parameters)


def _record(host: str, database: str, settings: Mapping[str, Any], sql: str, parameters: Any, **more: Any) -> None:
    named = parameters if isinstance(parameters, Mapping) else {}
    sent.append(
        {
            "connection": host.removesuffix(HOST_SUFFIX),
            "database": database,
            "settings": {name: _text(value) for name, value in settings.items() if name != TRANSPORT_SETTING},
            "sql": sql.strip().rstrip("; \t\r\n"),
            "parameters": {name: _text(value) for name, value in named.items()},
            **more,
        }
    )


def _record_rows(target: tuple[str, str, Any], table: str, columns: list[str], rows: Iterable[Any]) -> None:
    rows = list(rows)
    if rows:
        keys = columns or (list(rows[0]) if isinstance(rows[0], Mapping) else [])
        values = [repr([row[key] for key in keys] if isinstance(row, Mapping) else list(row)) for row in rows]
        names = f" ({', '.join(columns)})" if columns else ""
        shape = keys or [f"column_{number}" for number in range(len(rows[0]))]
        _record(*target, f"INSERT INTO {_unquoted(table)}{names} VALUES", None, rows=values, columns=shape)


def _native_execute(
    client: Any,
    query: str,
    params: Any = None,
    with_column_types: bool = False,
    external_tables: Any = None,
    query_id: str | None = None,
    settings: Mapping[str, Any] | None = None,
    types_check: bool = False,
    columnar: bool = False,
) -> Any:
    if external_tables:
        raise NotSupplied("it sends external tables")
    given = {**client.settings, **(settings or {}), **({"query_id": query_id} if query_id else {})}
    for_server = {name: value for name, value in given.items() if name not in client.available_client_settings}
    target = (client.connection.hosts[0][0], client.connection.database, for_server)
    if isinstance(params, (list, tuple, GeneratorType)):
        insert = ROW_INSERT.search(query)
        if not insert:
            raise ValueError("rows were given for a statement that is not an INSERT")
        rows = list(zip(*params) if columnar else params)
        for_server.update(INLINE_SETTING.findall(query, insert.end()))
        columns = [_unquoted(name) for name in (insert[2] or "").split(",") if name.strip() not in ("", "*")]
        _record_rows(target, insert[1], columns, rows)
        return len(rows)
    sql = query if params is None or given.get("server_side_params") else _bound(query, params)
    # The native protocol ignores a closing FORMAT clause.
    _record(*target, sql if ROW_INSERT.search(sql) else CLOSING_FORMAT.sub("", sql), params)
    return (list(ANSWER), [(COLUMN, TYPE)]) if with_column_types else list(ANSWER)


class ServerSettings:
    def __contains__(self, name: str) -> bool:
        return name not in clickhouse_driver.Client.available_client_settings


class HttpClient:
    """In place of clickhouse-connect's client, which asks the server about itself when it is made."""

    # No server says which columns a table has, so those that the earlier side filled stand in.
    table_columns: list[str] = []  # noqa: RUF012
    server_settings = ServerSettings()
    server_tz = timezone.utc

    def __init__(self, host: str = "", database: str = "", settings: Mapping[str, Any] | None = None, **_: Any) -> None:
        self._host, self._database, self._settings = host, database, settings or {}

    def _target(self, settings: Mapping[str, Any] | None) -> tuple[str, str, Any]:
        return self._host, self._database, {**self._settings, **(settings or {})}

    def create_query_context(self, query: str, **_: Any) -> QueryContext:
        return QueryContext(query)

    def query(self, query: str, parameters: Any = None, settings: Any = None, **_: Any) -> QueryResult:
        is_bound_here = parameters and not (isinstance(parameters, Mapping) and SERVER_SIDE.search(query))
        _record(*self._target(settings), _bound(query, parameters) if is_bound_here else query, parameters)
        return QueryResult(list(ANSWER), column_names=(COLUMN,), column_types=(get_from_name(TYPE),))

    def command(self, cmd: str, parameters: Any = None, settings: Any = None, **_: Any) -> Any:
        return self.query(cmd, parameters, settings).result_set[0][0]

    def create_insert_context(self, table: str, column_names: Any = None, **options: Any) -> SimpleNamespace:
        named = [] if column_names in (None, "*") else list(column_names)
        names = named or self.table_columns
        types = [get_from_name("Dynamic")] * len(names)  # takes any value as it is
        return SimpleNamespace(table=table, named=named, column_names=names, column_types=types, options=options)

    def insert(
        self, table: str = "", data: Any = None, column_names: Any = "*", context: Any = None, **options: Any
    ) -> QuerySummary:
        context = context or self.create_insert_context(table, column_names)
        options = {**context.options, **options}
        rows = list(zip(*data) if options.get("column_oriented") else data)
        if any(isinstance(row, Mapping) for row in rows) or isinstance(data, GeneratorType):
            raise TypeError("clickhouse-connect takes neither dict rows nor a generator")
        table = ".".join(filter(None, (options.get("database"), context.table)))
        _record_rows(self._target(options.get("settings")), table, context.named, rows)
        return QuerySummary({"written_rows": str(len(rows))})

    def close(self) -> None:
        """Nothing was opened."""

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getattr__(self, name: str) -> Any:
        raise NotSupplied(f"it uses the client's {name}, which is not observed")


def install() -> None:
    clickhouse_driver.Client.execute = _native_execute
    clickhouse_connect.get_client = HttpClient  # type: ignore[assignment]
