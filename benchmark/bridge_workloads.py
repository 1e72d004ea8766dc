"""The half of benchmark/bridge that lives inside Airflow. It answers each line of its input with a line of JSON."""

import json
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from time import perf_counter
from typing import Any

import pandas
from airflow.providers.common.compat.sdk import BaseOperator  # noqa: F401 - a DAG has loaded this before any hook

SIDE = sys.argv[1]
MODULES = {"plugin": "airflow_clickhouse_plugin.hooks.clickhouse", "bridge": "clickhouse_calls.hooks"}
NAMES = ["id", "name", "at", "amount"]
NUMPY = {"use_numpy": True}
SELECT, INSERT = "SELECT * FROM source", "INSERT INTO sink VALUES"


def made_rows(count: int) -> Iterator[tuple]:
    """Times are distinct and spread over a year, at midday so that pandas takes them in any zone."""
    start = datetime(2024, 1, 1, 6)
    for at in range(count):
        yield at, f"customer {at}", start + timedelta(at * 365 // count, at % 43_200), Decimal(at * 7).scaleb(-2)


def data_for(workload: str, count: int) -> Any:
    if workload == "insert a generator":
        return (row for row in list(made_rows(count)))
    if workload == "insert dicts":
        return [dict(zip(NAMES, row)) for row in made_rows(count)]
    if workload == "insert columns":
        return [list(column) for column in zip(*made_rows(count))]
    if workload == "insert a DataFrame":  # with floats, since the driver fails on decimals from pandas 3
        return pandas.DataFrame(made_rows(count), columns=NAMES).astype({"amount": float})
    if workload.startswith("small"):
        return list(made_rows(count // 1000))
    return list(made_rows(count)) if workload == "insert tuples" else None


def user_code(hook: Any) -> dict[str, Callable[[Any], Any]]:
    """Runs unchanged on the plugin and on the bridge."""

    def first_row(_: Any) -> Any:
        with hook.get_conn() as client:
            return next(client.execute_iter(SELECT))

    arrays = type(hook)(clickhouse_conn_id="arrays")
    return {
        "insert tuples": lambda rows: hook.execute(INSERT, rows),
        "insert dicts": lambda rows: hook.execute(INSERT, rows),
        "insert a generator": lambda rows: hook.execute(INSERT, rows),
        "insert columns": lambda columns: hook.execute(INSERT, columns, columnar=True),
        "insert a DataFrame": lambda frame: arrays.get_conn().insert_dataframe("INSERT INTO floats VALUES", frame),
        "read rows": lambda _: hook.execute(SELECT),
        "read columns": lambda _: hook.execute(SELECT, columnar=True),
        "read a DataFrame": lambda _: hook.get_conn().query_dataframe(SELECT),
        "read a DataFrame, use_numpy": lambda _: arrays.get_conn().query_dataframe("SELECT * FROM source_floats"),
        "read a stream": lambda _: deque(hook.get_conn().execute_iter(SELECT), 0),
        "read a first row": first_row,
        "small queries": lambda rows: [hook.execute("SELECT %(n)s + 1", {"n": row[0]}) for row in rows],
        "small inserts": lambda rows: [hook.execute(INSERT, [row]) for row in rows],
    }


def library_code(client: Callable[[], Any]) -> dict[str, Callable[[Any], Any]]:
    """The nearest calls of clickhouse-connect. They do not keep the driver's values."""

    def stream(take: Callable[[Any], Any]) -> Any:
        with client().query_rows_stream(SELECT) as rows:
            return take(rows)

    return {
        "insert tuples": lambda rows: client().insert("sink", rows),
        "insert dicts": lambda rows: client().insert("sink", [[row[name] for name in NAMES] for row in rows]),
        "insert a generator": lambda rows: client().insert("sink", list(rows)),
        "insert columns": lambda columns: client().insert("sink", columns, column_oriented=True),
        "insert a DataFrame": lambda frame: client().insert_df("floats", frame),
        "read rows": lambda _: client().query(SELECT).result_rows,
        "read columns": lambda _: client().query(SELECT, column_oriented=True).result_columns,
        "read a DataFrame": lambda _: client().query_df(SELECT),
        "read a DataFrame, use_numpy": lambda _: client().query_df("SELECT * FROM source_floats"),
        "read a stream": lambda _: stream(lambda rows: deque(rows, 0)),
        "read a first row": lambda _: stream(next),
        "small queries": lambda rows: [client().query("SELECT %(n)s + 1", {"n": row[0]}).result_rows for row in rows],
        "small inserts": lambda rows: [client().insert("sink", [row]) for row in rows],
    }


def provider_code(hook: Any) -> dict[str, Callable[[Any], Any]]:
    """The hook's own methods where it has them. Each call makes a client."""
    return library_code(hook.get_client) | {
        "insert tuples": lambda rows: hook.bulk_insert_rows("sink", rows, NAMES),
        "read rows": lambda _: hook.get_records(SELECT),
        "read a first row": lambda _: hook.get_first(SELECT),
        "small queries": lambda rows: [hook.get_records("SELECT %(n)s + 1", {"n": row[0]}) for row in rows],
        "small inserts": lambda rows: [hook.bulk_insert_rows("sink", [row], NAMES) for row in rows],
    }


def code_of_side(hook: Any) -> dict[str, Callable[[Any], Any]]:
    if SIDE == "library":
        client = hook.get_client()
        return library_code(lambda: client)
    return user_code(hook) if SIDE in MODULES else provider_code(hook)


def fill(hook: Any, count: int) -> None:
    for table, amount in ("sink", "Decimal(18, 2)"), ("floats", "Float64"):
        columns = f"id UInt64, name String, at DateTime, amount {amount}"
        hook.execute(f"CREATE OR REPLACE TABLE {table} ({columns}) ENGINE = Memory")
    hook.execute(INSERT, made_rows(count))
    for table, like in ("source", "sink"), ("source_floats", "floats"):
        hook.execute(f"CREATE OR REPLACE TABLE {table} AS {like} ENGINE = MergeTree ORDER BY id")
        hook.execute(f"INSERT INTO {table} SELECT * FROM sink")


def megabytes(field: str) -> float:
    return int(Path("/proc/self/status").read_text().partition(f"{field}:")[2].split()[0]) / 1024


def timed(hook: Any, run: Callable[[str], Any], workload: str, count: int) -> dict[str, float]:
    call, data = code_of_side(hook)[workload], data_for(workload, count)
    run("TRUNCATE TABLE sink"), run("TRUNCATE TABLE floats")
    Path("/proc/self/clear_refs").write_text("5")  # forgets this process's peak so far
    before, started = megabytes("VmRSS"), perf_counter()
    result = call(data)  # noqa: F841 - freeing it is not timed
    return {"seconds": perf_counter() - started, "peak": megabytes("VmHWM"), "added": megabytes("VmHWM") - before}


def main() -> None:
    connection = json.loads(os.environ["AIRFLOW_CONN_CLICKHOUSE_DEFAULT"])
    extra = {"settings" if SIDE == "plugin" else "session_settings": NUMPY}
    os.environ["AIRFLOW_CONN_ARRAYS"] = json.dumps(connection | {"extra": extra})
    started = perf_counter()
    hook = import_module(MODULES.get(SIDE, "airflow.providers.clickhousedb.hooks.clickhouse")).ClickHouseHook()
    run = hook.execute if SIDE in MODULES else hook.run
    run("SELECT 1")
    about = {"start-up": perf_counter() - started, "workloads": list(code_of_side(hook))}
    for workload, *count in map(json.loads, sys.stdin):
        if workload in ("about", "fill"):
            print(json.dumps(about if workload == "about" else fill(hook, *count)), flush=True)
        elif os.fork():
            if os.wait()[1]:
                sys.exit(f"{workload} failed on the {SIDE}")
        else:  # like a task, each run has a process of its own
            print(json.dumps(timed(hook, run, workload, *count)), flush=True)
            os._exit(0)


main()
