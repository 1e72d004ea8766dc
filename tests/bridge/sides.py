"""The plugin and the bridge side by side, on the server that `run` names in the environment."""

import importlib
import json
import logging
import os
import re
import sys
import unittest
import urllib.request
import warnings
from collections.abc import Callable
from datetime import datetime
from types import SimpleNamespace
from typing import Any

import numpy
import pandas

NATIVE_PORT, HTTP_PORT = map(int, os.environ["CLICKHOUSE_PORTS"].split())


def load_plugin() -> SimpleNamespace:
    """The plugin's classes, under the names that the bridge gives them."""
    # Airflow 3 has dropped this decorator, which plugin 0.11 imports and which did nothing in Airflow 2.
    vars(importlib.import_module("airflow.utils.decorators")).setdefault("apply_defaults", lambda function: function)
    names = {}
    legacy = {"hooks": "clickhouse_hook", "operators": "clickhouse_operator", "sensors": "clickhouse_sql_sensor"}
    for group, old_module in legacy.items():
        package = importlib.import_module(f"airflow_clickhouse_plugin.{group}")
        package.__path__ = [*package.__path__, f"{sys.prefix}/plugin-0.11/airflow_clickhouse_plugin/{group}"]
        for prefix, module in ("Legacy", old_module), ("", "clickhouse"), ("", "clickhouse_dbapi"):
            found = vars(importlib.import_module(f"{package.__name__}.{module}"))
            names |= {prefix + name: value for name, value in found.items()}
    names |= vars(importlib.import_module("clickhouse_driver.errors"))
    names |= {f"DbApi{name}": value for name, value in vars(sys.modules["clickhouse_driver.dbapi.errors"]).items()}
    return SimpleNamespace(**names)


def load_bridge() -> Any:
    """With BRIDGE_ALONE set, the bridge finds neither the driver's errors nor pytz."""
    if not os.environ.get("BRIDGE_ALONE"):
        return importlib.import_module("clickhouse_calls")
    importlib.import_module("clickhouse_driver.columns.numpy.service")  # the driver itself goes on using pytz
    hidden = {name: sys.modules[name] for name in ("clickhouse_driver.errors", "clickhouse_driver.dbapi.errors")}
    sys.modules.update(dict.fromkeys([*hidden, "pytz"]))
    module = importlib.import_module("clickhouse_calls")
    sys.modules.update(hidden)
    return module


plugin, bridge = load_plugin(), load_bridge()
warnings.simplefilter("ignore")
logging.disable(logging.ERROR)


class Side:
    def __init__(self, module: Any) -> None:
        self.module = module
        self.is_plugin = module is plugin

    def connection(self, settings: dict | None = None, extra: dict | None = None, **fields: Any) -> str:
        """Define an Airflow connection, as it is before the migration or after it, and return its id."""
        extra = {"send_receive_timeout": 20, **(extra or {})}
        extra["settings" if self.is_plugin else "session_settings"] = settings or {}
        fields = {"host": "127.0.0.1", "port": NATIVE_PORT if self.is_plugin else HTTP_PORT, **fields}
        os.environ["AIRFLOW_CONN_TESTED"] = json.dumps({"conn_type": "clickhouse", "extra": extra, **fields})
        return "tested"

    def hook(self, database: str | None = None, **connection: Any) -> Any:
        return self.module.ClickHouseHook(clickhouse_conn_id=self.connection(**connection), database=database)


OLD, NEW = Side(plugin), Side(bridge)


def server(sql: str) -> str:
    """Run a statement through neither side."""
    with urllib.request.urlopen(f"http://127.0.0.1:{HTTP_PORT}/", sql.encode(), timeout=60) as reply:
        return reply.read().decode(errors="backslashreplace").removesuffix("\n")


def spelled(value: Any) -> Any:
    """A value with all its types, in a form that compares and prints well."""
    if isinstance(value, pandas.DataFrame):
        return "frame", spelled(value.columns), [spelled(value.iloc[:, at]) for at in range(value.shape[1])]
    if isinstance(value, numpy.ndarray) and value.dtype != object:
        return str(value.dtype), value.shape, repr(value.tolist())
    if isinstance(value, (pandas.Series, pandas.Index, pandas.Categorical, numpy.ndarray)):
        return type(value).__name__, str(value.dtype), [spelled(item) for item in value]
    if isinstance(value, (list, tuple)):
        return type(value).__name__, [spelled(item) for item in value]
    if isinstance(value, dict):
        return "dict", [(spelled(key), spelled(item)) for key, item in value.items()]
    if isinstance(value, pandas.Timestamp):
        return "Timestamp", value.value if 1678 < value.year < 2262 else None, str(value.tzinfo)
    if isinstance(value, datetime):
        return value.isoformat(), value.fold, str(value.tzinfo), value.tzname()
    return repr(value)


def spelled_error(error: BaseException) -> tuple:
    """Python's own errors count by class. The driver's count by text too, up to the server's stack trace."""
    kind = next(base for base in type(error).__mro__ if not base.__name__.startswith("_"))
    if kind.__name__ == "OperationalError":
        return "raised", "OperationalError", spelled_error(error.args[0])
    if not hasattr(error, "code") or kind.__name__ == "UnexpectedPacketFromServerError":
        return "raised", kind.__name__
    text = re.sub(r"[0-9a-f]{8}-[0-9a-f-]{27}", "UUID", str(error).partition(" Stack trace:")[0])
    # Over HTTP the server adds a full stop only if there is none, and says which input format it was reading.
    text = re.sub(r": (While executing \w+|while setting '.*)", "", text, flags=re.DOTALL).rstrip(". ")
    return "raised", kind.__name__, error.code, text


def outcome(action: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return spelled(action(*arguments))
    except Exception as error:
        return spelled_error(error)


def has_raised(result: Any) -> bool:
    return result[0] == "raised"


def stored(table: str = "t") -> str:
    return server(f"SELECT hex(formatRow('RowBinary', *)), * FROM {table} SETTINGS max_threads = 1")


class Comparison(unittest.TestCase):
    maxDiff = None

    def assert_same(self, action: Callable[[Side], Any], fails: bool = False) -> Any:
        """Failing alike proves little, so a test has to say when it expects a failure."""
        old = outcome(action, OLD)
        self.assertEqual(has_raised(old), fails, old)
        self.assertEqual(outcome(action, NEW), old)
        return old

    def assert_same_result(self, sql: Any, *params: Any, fails: bool = False, **options: Any) -> None:
        with self.subTest(sql=sql, params=params, **options):
            self.assert_same(lambda side: side.hook().execute(sql, *params, **options), fails)

    def assert_same_table(
        self, columns: str, insert: Callable[[Side], Any], fails: bool = False, flatten: bool = True
    ) -> None:
        seen = []
        for side in OLD, NEW:
            server(f"CREATE OR REPLACE TABLE t ({columns}) ENGINE = Memory SETTINGS flatten_nested = {int(flatten)}")
            seen.append((outcome(insert, side), stored()))
        self.assertEqual(has_raised(seen[0][0]), fails, seen[0])
        self.assertEqual(seen[1], seen[0])
