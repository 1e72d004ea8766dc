"""Calls over a provider hook or a clickhouse-connect client. They raise clickhouse-connect's errors."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime, timezone
from decimal import Decimal
from functools import wraps
from types import GeneratorType
from typing import Any

from airflow.exceptions import AirflowException

from .borrowed import _client_over
from .column_types import _fields, _type_parts
from .frames import _frame_of_rows, _with_times_in_utc
from .hooks import _log_line, _statements_in, default_conn_name
from .statements import _unquoted
from .zones import _zone


def _execute_all(source: Any, sql: str | Iterable[str], params: Any, **options: Any) -> Any:
    result = None
    with _client_over(source) as client:
        for statement in _statements_in(sql):
            logging.getLogger("airflow.task").info(_log_line(statement, params))
            result = client.execute(statement, params, **options)
    return result


def _as_dict(params: Mapping[str, Any] | None) -> dict[str, Any] | None:
    return None if params is None else dict(params)


def run_sql(
    source: Any,
    sql: str | Iterable[str],
    params: Mapping[str, Any] | None = None,
    *,
    with_column_types: bool = False,
    columnar: bool = False,
    external_data: Any = None,
    query_id: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Any:
    """Run statements in one session and return the rows of the last. `%%` is kept unless `params` is given."""
    return _execute_all(
        source,
        sql,
        _as_dict(params),
        with_column_types=with_column_types,
        columnar=columnar,
        external_tables=getattr(external_data, "tables", external_data),
        query_id=query_id,
        settings=settings,
    )


def first_row(source: Any, sql: str, params: Mapping[str, Any] | None = None) -> Any:
    """Return the first row of a query, or None."""
    if not hasattr(source, "get_client"):  # a query that is cut short would leave the caller's session locked
        return next(iter(run_sql(source, sql, params)), None)
    return next(iter_rows(source, sql, params), None)


def iter_rows(
    client: Any,
    sql: str,
    params: Mapping[str, Any] | None = None,
    *,
    query_id: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Iterator[tuple[Any, ...]]:
    """Yield the rows of a query as they arrive."""
    logging.getLogger("airflow.task").info(_log_line(sql, params))
    with _client_over(client) as bridge:
        yield from bridge.execute_iter(sql, _as_dict(params), query_id=query_id, settings=_as_dict(settings))


def query_frame(
    source: Any, sql: str, params: Mapping[str, Any] | None = None, *, replace_nonwords: bool = False, **options: Any
) -> Any:
    """Return a query's result as a pandas DataFrame."""
    rows, structure = run_sql(source, sql, params, with_column_types=True, **options)
    return _frame_of_rows(rows, [re.sub(r"\W", "_", name) if replace_nonwords else name for name, _ in structure])


def read_frame(source: Any, sql: str, params: Mapping[str, Any] | None = None) -> Any:
    """Return a query's result as `pandas.read_sql` would: decimals are floats, and times with a zone are in UTC."""
    import pandas

    rows, structure = run_sql(source, sql, params, with_column_types=True)
    names = [name for name, _ in structure]
    return _with_times_in_utc(pandas.DataFrame.from_records(rows, columns=names, coerce_float=True))


def insert_rows(
    source: Any,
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
    if columnar and not (settings or {}).get("use_numpy"):
        rows = [column if isinstance(column, (list, tuple)) else list(column) for column in rows]
    elif not isinstance(rows, (list, tuple, GeneratorType)):
        rows = (row for row in rows)
    return _execute_all(source, sql, rows, columnar=columnar, query_id=query_id, settings=settings)


def insert_frame(
    client: Any, sql: str, frame: Any, *, query_id: str | None = None, settings: Mapping[str, Any] | None = None
) -> int:
    """Send the columns of a pandas DataFrame that an `INSERT ... VALUES` names, and return the number of rows."""
    import numpy
    import pandas

    # The gaps in pandas' own types of column become None.
    own = [name for name, dtype in frame.dtypes.items() if not isinstance(dtype, numpy.dtype)]
    frame = frame.copy(deep=False)
    for name in own:
        frame[name] = pandas.Series(frame[name].to_numpy(object, na_value=None), frame.index, object)
    logging.getLogger("airflow.task").info(sql)
    with _client_over(client) as bridge:
        return bridge.insert_dataframe(sql, frame, query_id=query_id, settings={**(settings or {}), "use_numpy": True})


def run_or_insert(source: Any, sql: str | Iterable[str], params: Any = None, **options: Any) -> Any:
    """Insert `params` if it is a list, tuple or generator of rows. Otherwise run `sql` with it."""
    if not isinstance(params, (list, tuple, GeneratorType)):
        return run_sql(source, sql, params, **options)
    options = {name: options[name] for name in ("columnar", "query_id", "settings") if name in options}
    return _execute_all(source, sql, params, **options)


def external_tables(tables: Iterable[Mapping[str, Any]] | None) -> Any:
    """Turn tables given as `name`, `structure` and `data` into data to send with a query."""
    from clickhouse_connect.driver.binding import str_query_value
    from clickhouse_connect.driver.external import ExternalData

    if not tables:
        return None
    data = ExternalData()
    data.tables = list(tables)  # run_sql sends these, with the driver's conversions; the library sends the files
    for table in data.tables:
        names = [name for name, _ in table["structure"]]
        rows = (tuple(row[name] for name in names) if isinstance(row, Mapping) else tuple(row) for row in table["data"])
        structure = [f"`{name}` {kind}" for name, kind in table["structure"]]
        values = ",".join(map(str_query_value, rows)).encode()
        data.add_file(file_name=table["name"], data=values, fmt="Values", structure=structure)
    return data


def sql_task(
    sql: str | Iterable[str],
    parameters: Any = None,
    clickhouse_conn_id: str = default_conn_name,
    database: str | None = None,
    settings: Mapping[str, Any] | None = None,
    query_id: str | None = None,
    with_column_types: bool = False,
    columnar: bool = False,
    external_data: Any = None,
) -> Any:
    """The callable of a PythonOperator that inserts the rows in `parameters`, or runs `sql` with them."""
    from airflow.providers.clickhousedb.hooks import clickhouse

    return run_or_insert(
        clickhouse.ClickHouseHook(clickhouse_conn_id=clickhouse_conn_id, database=database),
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
        if is_failure is not None and (verdict := is_failure(rows)):
            raise AirflowException(f"is_failure returned {verdict}")
        return (is_success or bool)(rows)

    return poke


def plain_rows(cursor: Any, *, with_column_types: bool = False, columnar: bool = False) -> Any:
    """A `handler` that gives text for FixedString, tuples for named tuples, and no rows for a command."""
    structure = [(column[0], column[1]) for column in cursor.description or ()]
    is_summary = {"elapsed_ns", "written_rows"} <= {name for name, _ in structure}
    if is_summary or not all(isinstance(kind, str) for _, kind in structure):
        structure = []
    zone = cursor.client.server_tz
    fetched = cursor.fetchall() if structure else []
    rows = [tuple(_restored(value, kind, zone) for value, (_, kind) in zip(row, structure)) for row in fetched]
    data = list(zip(*rows)) if columnar else rows
    return (data, structure) if with_column_types else data


def _restored(value: Any, type_name: str, server_zone: Any) -> Any:
    """A value that clickhouse-connect has read, as the driver would have read it."""
    base, arguments = _type_parts(type_name)
    if value is None:
        return None
    if base in ("Nullable", "LowCardinality", "SimpleAggregateFunction"):
        return _restored(value, arguments[-1], server_zone)
    if base in ("Array", "Nested"):
        element = arguments[0] if base == "Array" else f"Tuple({', '.join(arguments)})"
        return [_restored(item, element, server_zone) for item in value]
    if base == "Map":
        pair = f"Tuple({', '.join(arguments)})"
        return dict(_restored(item, pair, server_zone) for item in value.items())
    if base == "Tuple":
        items = value.values() if isinstance(value, dict) else value
        return tuple(_restored(item, kind, server_zone) for item, (_, kind) in zip(items, _fields(arguments)))
    if isinstance(value, datetime):
        moment = value if value.tzinfo else value.replace(tzinfo=timezone.utc)
        if type_name.endswith("')"):
            return moment.astimezone(_zone(_unquoted(arguments[-1])))
        return moment.astimezone(server_zone).replace(tzinfo=None)
    if isinstance(value, Decimal):
        return Decimal(f"{value:f}".rstrip("0")) if "." in f"{value:f}" else value
    try:
        return value.rstrip(b"\0").decode() if base == "FixedString" and isinstance(value, bytes) else value
    except UnicodeDecodeError:
        return value
