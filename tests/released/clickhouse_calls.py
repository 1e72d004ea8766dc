"""ClickHouse calls that the provider has no exact match for, over its hook and client.

clickshift wrote this module, and it is yours to change. It needs clickhouse-connect 1.14 or later.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, nullcontext
from datetime import date, datetime, timezone, tzinfo
from decimal import Decimal
from functools import wraps
from ipaddress import IPv4Address
from itertools import islice
from operator import index
from re import DOTALL, IGNORECASE, findall, match, sub
from types import GeneratorType
from typing import Any
from uuid import UUID

from airflow.exceptions import AirflowException
from airflow.providers.clickhousedb.hooks.clickhouse import ClickHouseHook
from clickhouse_connect.datatypes.registry import get_from_name
from clickhouse_connect.driver.binding import str_query_value
from clickhouse_connect.driver.client import Client
from clickhouse_connect.driver.external import ExternalData
from clickhouse_connect.driver.query import remove_sql_comments


def run_sql(
    source: ClickHouseHook | Client,
    sql: str | Iterable[str],
    params: Mapping[str, Any] | None = None,
    *,
    with_column_types: bool = False,
    columnar: bool = False,
    external_data: ExternalData | None = None,
    query_id: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Any:
    """Run statements on one connection and return the rows of the last. `%%` is kept unless `params` is given."""
    result = None
    with _client(source) as client:
        options = {"settings": _settings(client, settings, query_id), "external_data": external_data}
        for statement in [sql] if isinstance(sql, str) else sql:
            rows, columns = _fetch(
                client, _prepared(statement, params), with_column_types, parameters=params, **options
            )
            result = _shaped(rows, columns, with_column_types, columnar)
    return result


def first_row(source: ClickHouseHook | Client, sql: str, params: Mapping[str, Any] | None = None) -> Any:
    """Return the first row of a query, or None."""
    return next(iter(run_sql(source, sql, params)), None)


def iter_rows(
    client: Client,
    sql: str,
    params: Mapping[str, Any] | None = None,
    *,
    query_id: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Iterator[tuple[Any, ...]]:
    """Yield the rows of a query as they arrive."""
    sql, settings = _prepared(sql, params), _settings(client, settings, query_id)
    with client.query_row_block_stream(sql, params, settings, query_formats={"String": "bytes"}) as stream:
        for block in stream:
            yield from _restored(block, getattr(stream.source, "column_types", ()), client.server_tz)


def query_frame(
    source: ClickHouseHook | Client,
    sql: str,
    params: Mapping[str, Any] | None = None,
    *,
    replace_nonwords: bool = False,
    **options: Any,
) -> Any:
    """Return a query's result as a pandas DataFrame."""
    import pandas

    rows, columns = run_sql(source, sql, params, with_column_types=True, **options)
    return pandas.DataFrame(rows, columns=[sub(r"\W", "_", name) if replace_nonwords else name for name, _ in columns])


def insert_rows(
    source: ClickHouseHook | Client,
    sql: str,
    rows: Iterable[Any],
    *,
    columnar: bool = False,
    query_id: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> int:
    """Send tuples or dicts to an `INSERT ... VALUES` and return their number. Naive times are in the column's zone."""
    if isinstance(rows, Mapping):
        raise TypeError("expected rows, got one mapping")
    count, remaining = 0, zip(*rows) if columnar else iter(rows)
    with _client(source) as client:
        context = _insert_context(client, sql, settings, query_id)
        writers = [_converter(kind, _writer, client.server_tz) for kind in context.column_types]
        while block := list(islice(remaining, (settings or {}).get("insert_block_size", 1_048_576))):
            if isinstance(block[0], Mapping):
                block = [[row[name] for name in context.column_names] for row in block]
            if any(len(row) != len(writers) for row in block):
                raise ValueError(f"every row needs {len(writers)} values")
            client.insert(data=_converted(block, writers), context=context)
            count += len(block)
    return count


def insert_frame(
    client: Client, sql: str, frame: Any, *, query_id: str | None = None, settings: Mapping[str, Any] | None = None
) -> int:
    """Send the columns of a pandas DataFrame that an `INSERT ... VALUES` names, and return the number of rows."""
    context = _insert_context(client, sql, settings, query_id)
    columns = []
    for name, kind in zip(context.column_names, context.column_types):
        values = frame[name].astype(object)
        if "Int" in kind.name and not kind.name.startswith(("Array", "Map", "Tuple")):
            values = frame[name].convert_dtypes().astype(object)  # pandas holds integers with gaps as floats
        columns.append(values.where(values.notna(), None) if kind.nullable and "Float" not in kind.name else values)
    return insert_rows(client, sql, columns, columnar=True, query_id=query_id, settings=settings)


def run_or_insert(source: ClickHouseHook | Client, sql: str | Iterable[str], params: Any = None, **options: Any) -> Any:
    """Insert `params` if it is a list, tuple or generator of rows. Otherwise run `sql` with it."""
    if not isinstance(params, (list, tuple, GeneratorType)):
        return run_sql(source, sql, params, **options)
    options = {name: options[name] for name in ("columnar", "query_id", "settings") if name in options}
    counts = [
        insert_rows(source, statement, params, **options) for statement in ([sql] if isinstance(sql, str) else sql)
    ]
    return counts[-1] if counts else None


def external_tables(tables: Iterable[Mapping[str, Any]] | None) -> ExternalData | None:
    """Turn tables given as `name`, `structure` and `data` into data to send with a query."""
    if not tables:
        return None
    data = ExternalData()
    for table in tables:
        names = [name for name, _ in table["structure"]]
        rows = (tuple(row[name] for name in names) if isinstance(row, Mapping) else tuple(row) for row in table["data"])
        structure = [f"`{name}` {kind}" for name, kind in table["structure"]]
        values = ",".join(map(str_query_value, rows)).encode()
        data.add_file(file_name=table["name"], data=values, fmt="Values", structure=structure)
    return data


def sql_task(
    sql: str | Iterable[str],
    parameters: Any = None,
    clickhouse_conn_id: str = "clickhouse_default",
    database: str | None = None,
    settings: Mapping[str, Any] | None = None,
    query_id: str | None = None,
    with_column_types: bool = False,
    columnar: bool = False,
    external_data: ExternalData | None = None,
) -> Any:
    """The callable of a PythonOperator that inserts the rows in `parameters`, or runs `sql` with them."""
    patient = {"send_receive_timeout": 86400}  # a retry must not start what the server is still running
    return run_or_insert(
        ClickHouseHook(clickhouse_conn_id=clickhouse_conn_id, database=database, client_kwargs=patient),
        sql,
        parameters,
        settings=settings,
        query_id=query_id,
        with_column_types=with_column_types,
        columnar=columnar,
        external_data=external_data,
    )


def rows_check(
    is_success: Callable[[Any], Any] | None = None, is_failure: Callable[[Any], Any] | None = None
) -> Callable[..., Any]:
    """The callable of a PythonSensor that shows all rows of a query to `is_failure`, then to `is_success`."""

    @wraps(sql_task)  # Airflow reads the signature, and would hand its whole context to `**query`
    def poke(**query: Any) -> Any:
        rows = sql_task(**query)
        if is_failure is not None and is_failure(rows):
            raise AirflowException("is_failure returned True")
        return (is_success or bool)(rows)

    return poke


def plain_rows(cursor: Any, *, with_column_types: bool = False, columnar: bool = False) -> Any:
    """A `handler` that gives text for FixedString, tuples for named tuples, and no rows for a command."""
    columns = [(column[0], column[1]) for column in cursor.description or ()]
    is_summary = {"elapsed_ns", "written_rows"} <= {name for name, _ in columns}
    if is_summary or not all(isinstance(kind, str) for _, kind in columns):
        return _shaped([], [], with_column_types, columnar)
    rows = _restored(cursor.fetchall(), [get_from_name(kind) for _, kind in columns], cursor.client.server_tz)
    return _shaped(rows, columns, with_column_types, columnar)


def _client(source: ClickHouseHook | Client) -> AbstractContextManager[Any]:
    return closing(source.get_client()) if hasattr(source, "get_client") else nullcontext(source)


def _settings(client: Client, settings: Mapping[str, Any] | None, query_id: str | None) -> dict[str, Any]:
    """Leave out the names that the server does not know, which HTTP refuses and the native protocol ignores."""
    known = {name: value for name, value in (settings or {}).items() if name in client.server_settings}
    return {**known, "query_id": query_id} if query_id else known


def _prepared(sql: str, params: Mapping[str, Any] | None) -> str:
    """Drop a query's FORMAT clause, since the client adds its own."""
    if params is not None and not params:
        sql %= {}
    if match(r"[\s(]*INSERT\b", remove_sql_comments(sql), IGNORECASE):
        return sql
    ending = r"(?=(\s+SETTINGS\b[^;]*)?(\s|;|--[^\n]*(?=\n|$)|/\*[^*]*\*/)*$)"
    return sub(r"\sFORMAT\s+(?!ASC\b|DESC\b)\w+" + ending, "", sql, flags=IGNORECASE)


def _fetch(client: Client, sql: str, needs_columns: bool, **options: Any) -> tuple[list[Any], list[tuple[str, str]]]:
    if client.create_query_context(query=sql).is_command:
        # Without this, a statement that fails late, as on one host of a cluster, is answered with success.
        client.command(sql, **{**options, "settings": {**options["settings"], "wait_end_of_query": 1}})
        if use := match(r"\s*USE\s+[`\"]?([^`\";\s]+)", remove_sql_comments(sql), IGNORECASE):
            client.database = use[1]
        return [], []
    result = client.query(sql, query_formats={"String": "bytes"}, **options)
    rows = _restored(result.result_rows, result.column_types, client.server_tz)
    if needs_columns and not rows and match(r"[\s(]*(SELECT|WITH)\b", remove_sql_comments(sql), IGNORECASE):
        # An empty result comes without its columns.
        query = remove_sql_comments(sql).strip().rstrip(";")
        return [], [row[:2] for row in client.query(f"DESCRIBE ({query})", **options).result_rows]
    return rows, [(name, kind.name) for name, kind in zip(result.column_names, result.column_types)]


def _shaped(rows: list[Any], columns: list[tuple[str, str]], with_column_types: bool, columnar: bool) -> Any:
    data = list(zip(*rows)) if columnar else rows
    return (data, columns) if with_column_types else data


def _restored(rows: Iterable[Any], kinds: Iterable[Any], server_zone: tzinfo) -> list[Any]:
    return _converted(rows, [_converter(kind, _reader, server_zone) for kind in kinds])


def _reader(kind: Any, server_zone: tzinfo) -> Callable[[Any], Any] | None:
    """Text is `str` unless it is not UTF-8, a time is aware only if its column has a zone, and 1.50 is 1.5."""

    def text(value: Any) -> Any:
        try:
            value = value.decode() if isinstance(value, bytes) else value
        except UnicodeDecodeError:
            return value
        return value.rstrip("\0") if kind.base_type == "FixedString" else value

    def time(value: datetime) -> datetime:
        value = (value if value.tzinfo else value.replace(tzinfo=timezone.utc)).astimezone(kind.tzinfo or server_zone)
        return value if kind.tzinfo else value.replace(tzinfo=None)

    def decimal(value: Decimal) -> Decimal:
        return Decimal(f"{value:f}".rstrip("0")) if kind.scale else value

    if kind.base_type.startswith("Decimal"):
        return decimal
    return {"String": text, "FixedString": text, "DateTime": time, "DateTime64": time}.get(kind.base_type)


def _insert_context(client: Client, sql: str, settings: Mapping[str, Any] | None, query_id: str | None) -> Any:
    part = r"""`[^`]+`|"[^"]+"|[^\s`"(),]"""
    pattern = rf"[\s\ufeff]*INSERT\s+INTO\s+(?:TABLE\s+)?((?:{part})+)\s*(?:\(((?:{part}|[\s,])*)\))?"
    insert = match(
        pattern + r"\s*(?:SETTINGS\b(.*?))?\b(?:VALUES|FORMAT)\b", remove_sql_comments(sql), IGNORECASE | DOTALL
    )
    if not insert:
        raise ValueError("rows need a statement of the form INSERT INTO table [(columns)] VALUES")
    columns = [column.strip('`"') for column in findall(f"(?:{part})+", insert[2] or "") if column != "*"]
    inline = {key: value.strip("'") for key, value in findall(r"(\w+)\s*=\s*('[^']*'|[^\s,]+)", insert[3] or "")}
    settings = _settings(client, {**(settings or {}), **inline}, query_id)
    return client.create_insert_context(insert[1], columns or "*", settings=settings)


def _writer(kind: Any, server_zone: tzinfo) -> Callable[[Any], Any] | None:
    """A naive time is in the column's zone, a day that Date cannot hold is its zero, and a column may mix types."""

    def time(value: Any) -> Any:
        if not isinstance(value, datetime) or value.tzinfo:
            is_seconds = isinstance(value, int) and kind.base_type == "DateTime"
            return datetime.fromtimestamp(value, timezone.utc) if is_seconds else value
        value = value.replace(tzinfo=kind.tzinfo or server_zone)
        return value.replace(fold=1) if value.dst() else value  # an hour that comes twice means standard time

    def day(value: Any) -> Any:
        return value if not isinstance(value, date) or 0 <= value.toordinal() - 719_163 < 2**16 else date(1970, 1, 1)

    def text(value: Any) -> Any:
        value = value.encode() if isinstance(value, str) else value
        return value.ljust(kind.byte_size, b"\0") if kind.base_type == "FixedString" else value

    def uuid(value: Any) -> Any:
        return UUID(value) if isinstance(value, str) else value

    if kind.base_type.startswith(("Int", "UInt")) and not kind.base_type.startswith("Interval"):
        return index  # refuses 1.7, which the client would store as 1
    if kind.base_type == "IPv4":
        return IPv4Address
    writers = {"DateTime": time, "DateTime64": time, "Date": day, "String": text, "FixedString": text, "UUID": uuid}
    return writers.get(kind.base_type)


def _converter(kind: Any, for_scalar: Callable[[Any, tzinfo], Any], server_zone: tzinfo) -> Any:
    """Apply `for_scalar` through arrays, maps and tuples. None means that the values need no change."""

    def inner(part: Any) -> Callable[[Any], Any]:
        convert = _converter(part, for_scalar, server_zone)
        return lambda value: convert(value) if convert and value is not None else value

    if kind.base_type == "SimpleAggregateFunction":
        return _converter(kind.element_type, for_scalar, server_zone)
    if kind.base_type == "Nested":
        fields = ", ".join(f"`{name}` {part.name}" for name, part in zip(kind.element_names, kind.element_types))
        return _converter(get_from_name(f"Array(Tuple({fields}))"), for_scalar, server_zone)
    if kind.base_type == "Array":
        element = inner(kind.element_type)
        return lambda array: [element(value) for value in array]
    if kind.base_type == "Map":
        key, element = inner(kind.key_type), inner(kind.value_type)
        return lambda mapping: {key(name): element(value) for name, value in mapping.items()}
    if kind.base_type == "Tuple":
        parts, names = [inner(part) for part in kind.element_types], kind.element_names
        return lambda row: tuple(
            part(value) for part, value in zip(parts, [row[name] for name in names] if isinstance(row, dict) else row)
        )
    return for_scalar(kind, server_zone)


def _converted(rows: Iterable[Any], converters: list[Any]) -> list[Any]:
    columns = (
        [None if value is None else convert(value) for value in column] if convert else column
        for convert, column in zip(converters, zip(*rows))
    )
    return list(zip(*columns))
