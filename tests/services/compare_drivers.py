"""Check the helper module against clickhouse-driver on one real server: compare_drivers.py NATIVE_PORT HTTP_PORT"""

import json
import os
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pandas
from clickhouse_connect.driver.exceptions import DatabaseError, OperationalError
from clickhouse_driver import Client, connect
from clickhouse_driver.errors import TypeMismatchError

NATIVE_PORT, HTTP_PORT = sys.argv[1:]
os.environ["AIRFLOW_CONN_CLICKHOUSE_DEFAULT"] = json.dumps(
    {"conn_type": "clickhouse", "host": "127.0.0.1", "port": int(HTTP_PORT)}
)
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "assets/helper"))
import clickhouse_calls as calls  # noqa: E402

HOOK = calls.ClickHouseHook()
TEXT_VALUES = ["unhex('ff00')", "[unhex('fe'), 'ok']", "toLowCardinality(unhex('ff'))"]
VALUES = [
    "toFixedString('DE', 3)",
    "toFixedString(unhex('ff01'), 3)",
    "toLowCardinality(toFixedString('a', 2))",
    "CAST(NULL, 'Nullable(FixedString(2))')",
    "'Привет\\0'",
    "toLowCardinality(toNullable('x'))",
    "CAST((1, 'a'), 'Tuple(n Int8, s String)')",
    "CAST([(1, ['a'])], 'Array(Tuple(n Int8, s Array(FixedString(2))))')",
    "CAST(map('k', (1, 'a')), 'Map(String, Tuple(n Int8, s String))')",
    "CAST([(1, 'a')], 'Nested(n Int8, s String)')",
    "CAST('a', 'SimpleAggregateFunction(any, String)')",
    "toDateTime('2024-07-01 10:00:00')",
    "toDateTime('2024-07-01 10:00:00', 'UTC')",
    "toDateTime('2024-07-01 10:00:00', 'Asia/Tokyo')",
    "toDateTime64('2024-07-01 10:00:00.123', 3)",
    "[toNullable(toDateTime64('2024-07-01 10:00:00.123', 3, 'UTC')), NULL]",
    "toDecimal32(20.5, 2)",
    "toDecimal64(100, 4)",
    "toDecimal128(0, 3)",
    "toDecimal32(100, 0)",
    "CAST('b', 'Enum8(\\'a\\' = 1, \\'b\\' = 2)')",
    "toDate('2024-03-01'), toDate32('1950-01-01'), toFloat32(0.1), true, toUInt256(7), NULL, []",
    "toUUID('61f0c404-5cb3-11e7-907b-a6006ad3dba0'), toIPv4('10.0.0.1'), toIPv6('::1')",
]
MOMENTS = [datetime(2024, 7, 1, 10), datetime(2024, 10, 27, 2, 30), datetime(2024, 3, 31, 2, 30)]
AWARE = datetime(2024, 7, 1, 10, tzinfo=timezone(timedelta(hours=3)))


def native(**settings):
    return Client("127.0.0.1", port=int(NATIVE_PORT), settings=settings)


def spelled(value):
    """The value with its types, and with no mention of which library made a time zone."""
    if isinstance(value, (list, tuple)):
        return type(value).__name__, [spelled(item) for item in value]
    if isinstance(value, dict):
        return {key: spelled(item) for key, item in value.items()}
    return value.isoformat() if isinstance(value, datetime) else repr(value)


class SameAsTheDriver(unittest.TestCase):
    maxDiff = None

    def assert_same_result(self, sql, *params, **options):
        with self.subTest(sql=sql, params=params, **options):
            expected = native().execute(sql, *params, **options)
            self.assertEqual(spelled(calls.run_sql(HOOK, sql, *params, **options)), spelled(expected))

    def assert_same_table(self, columns, old, new):
        stored = []
        for insert in old, new:
            native().execute(f"CREATE OR REPLACE TABLE t ({columns}) ENGINE = Memory")
            stored.append((insert(), native().execute("SELECT toString(tuple(*)) AS row FROM t ORDER BY row")))
        self.assertEqual(stored[1], stored[0])

    def assert_same_insert(self, columns, sql, rows, **options):
        with self.subTest(columns=columns, sql=sql):
            self.assert_same_table(
                columns,
                lambda: native().execute(sql, rows(), **options),
                lambda: calls.insert_rows(HOOK, sql, rows(), **options),
            )

    def test_values(self):
        for value in VALUES + TEXT_VALUES:
            self.assert_same_result(f"SELECT {value}")

    def test_values_through_a_handler(self):
        for sql in [f"SELECT {value}" for value in VALUES] + ["DROP TABLE IF EXISTS missing", "SELECT 1 WHERE 0"]:
            with self.subTest(sql=sql):
                self.assertEqual(spelled(HOOK.run(sql, handler=calls.plain_rows)), spelled(native().execute(sql)))

    def test_shapes(self):
        for sql in (
            "SELECT number AS n, 'a' AS s FROM numbers(2)",
            "SELECT 1 AS n WHERE 0; -- none",
            "SYSTEM FLUSH LOGS",
        ):
            self.assert_same_result(sql, with_column_types=True)
            self.assert_same_result(sql, columnar=True)

    def test_percent_signs(self):
        self.assert_same_result("SELECT '5%', '100%%'")
        self.assert_same_result("SELECT '100%%'", {})
        self.assert_same_result("SELECT '100%%', lower(%(name)s)", {"name": "O'%%"})

    def test_parameters(self):
        self.assert_same_result("SELECT '{a:b} {value:String}', %(value)s -- {c:d}", {"value": 1})
        for value in [*MOMENTS, AWARE, date(2024, 1, 2), None, [1, "a\n"], ("a", 2), 1.5, True, UUID(int=1), "\\\t`"]:
            self.assert_same_result("SELECT toString(tuple(%(value)s))", {"value": value})

    def test_comments_and_endings(self):
        for sql in [
            "SELECT 1 FORMAT JSON",
            "SELECT 1 format CSV; -- closing",
            "SELECT 1 FORMAT JSON /* closing */",
            "SELECT 1 FORMAT TSV SETTINGS max_threads = 1",
            "SELECT 1 AS format ORDER BY format DESC",
            "SELECT 'a FORMAT b'",
            "SELECT 1; -- closing",
            "SELECT 1 -- closing",
            "SELECT 1;\n",
            "-- above\nSET max_threads = 2",
            "/* above */ CREATE OR REPLACE TABLE t (a Int8) ENGINE = Memory;\n-- closing",
            "-- above\nINSERT INTO t VALUES (1);",
            "INSERT INTO t SELECT 2; -- closing",
            "EXISTS TABLE t",
            "SELECT 1 LIMIT 0",
        ]:
            self.assert_same_result(sql)

    def test_settings(self):
        settings = {"max_threads": 3, "no_such_setting": 1, "insert_block_size": 5}
        self.assert_same_result("SELECT getSetting('max_threads'), queryID()", settings=settings, query_id="named")

    def test_use_lasts_for_the_call(self):
        self.assertEqual(calls.run_sql(HOOK, ["USE system", "SELECT currentDatabase()"]), [("system",)])
        self.assertEqual(calls.run_sql(HOOK, "SELECT currentDatabase()"), [("default",)])
        self.assertIsNone(calls.run_sql(HOOK, []))

    def test_external_tables(self):
        structure = [("n", "Int32"), ("s", "Nullable(String)")]
        tables = [
            {"name": "a", "structure": structure, "data": [{"s": "o'\t", "n": 1}, {"n": 2, "s": None}]},
            {"name": "b", "structure": structure[:1], "data": [(3,)]},
            {"name": "c", "structure": structure, "data": []},
        ]
        sql = "SELECT *, (SELECT sum(n) FROM b), (SELECT count() FROM c) FROM a ORDER BY n"
        found = calls.run_sql(HOOK, sql, external_data=calls.external_tables(tables))
        self.assertEqual(found, native().execute(sql, external_tables=tables))

    def test_inserts(self):
        columns = "id UInt8, `a b` String DEFAULT 'x', twice UInt16 MATERIALIZED id * 2"
        mixed = [{"a b": "a", "id": 1, "unused": 0}, {"id": 2, "a b": "b"}]
        self.assert_same_insert(columns, "INSERT INTO t VALUES", lambda: mixed)
        self.assert_same_insert(columns, "insert into `default`.`t`(\n`a b`, -- name\n id\n)values ", lambda: mixed)
        self.assert_same_insert(columns, "INSERT INTO TABLE t (id) SETTINGS max_threads = 1 VALUES", lambda: [[1]])
        self.assert_same_insert(columns, "INSERT INTO default.t (*) VALUES", lambda: ((n, "g") for n in range(5)))
        self.assert_same_insert(columns, "\ufeffINSERT INTO t VALUES", lambda: mixed)
        self.assert_same_insert(columns, "INSERT INTO t VALUES", lambda: [])
        self.assert_same_insert(columns, "INSERT INTO t VALUES", lambda: [(1, 2), ("a", "b")], columnar=True)
        blocks = {"insert_block_size": 2}
        self.assert_same_insert(columns, "INSERT INTO t VALUES", lambda: [(1, "a")] * 5, settings=blocks, query_id="q")

    def test_blocks_make_one_insert(self):
        def broken():
            yield from [(3,), (4,)]
            raise KeyError

        table = "t (n UInt8) ENGINE = MergeTree ORDER BY n SETTINGS non_replicated_deduplication_window = 9"
        native().execute(f"CREATE OR REPLACE TABLE {table}")
        settings = {"insert_block_size": 1, "insert_deduplication_token": "once"}
        self.assertEqual(calls.insert_rows(HOOK, "INSERT INTO t VALUES", [(1,), (2,)], settings=settings), 2)
        with self.assertRaises(KeyError):
            calls.insert_rows(HOOK, "INSERT INTO t VALUES", broken(), settings={"insert_block_size": 1})
        time.sleep(1)
        self.assertEqual(native().execute("SELECT n FROM t ORDER BY n"), [(1,), (2,)])

    def test_inserted_values(self):
        moments = [*MOMENTS, AWARE]
        for kind, values in {
            "DateTime": moments,
            "DateTime('Europe/Berlin')": moments,
            "Nullable(DateTime64(3, 'Asia/Tokyo'))": [None, *moments, datetime(2024, 1, 1, 0, 0, 0, 123000)],
            "Array(DateTime('UTC'))": [moments],
            "Map(String, DateTime('Asia/Tokyo'))": [{"a": moments[0]}],
            "Tuple(at DateTime('Asia/Tokyo'), n Int8)": [(moments[0], 1)],
            "DateTime('UTC')": [1700000000, moments[0]],
            "Date": [date(2024, 1, 2), moments[0], date(9999, 12, 31), date(1900, 1, 1)],
            "Date32": [date(1950, 1, 2), moments[0]],
            "Decimal(10, 2)": [Decimal("1.239"), 2, 0.1],
            "FixedString(3)": ["a", b"\xff"],
            "String": ["a", b"\xff"],
            "Nullable(String)": [None, b"\xff", "a"],
            "UUID": [UUID(int=1), str(UUID(int=2))],
            "IPv4": ["10.0.0.1", 5],
            "Nullable(Float64)": [None, 1, 0.5],
            "Enum8('a' = 1, 'b' = 2)": ["a", 2],
        }.items():
            self.assert_same_insert(f"v {kind}", "INSERT INTO t VALUES", lambda values=values: [(v,) for v in values])

    def test_a_fraction_is_refused_by_an_integer_column(self):
        native().execute("CREATE OR REPLACE TABLE t (n UInt8) ENGINE = Memory")
        self.assertRaises(TypeMismatchError, native().execute, "INSERT INTO t VALUES", [(1.7,)])
        self.assertRaises(TypeError, calls.insert_rows, HOOK, "INSERT INTO t VALUES", [(1.7,)])

    def test_frames(self):
        sql = "SELECT number + 1, toFixedString('a', 2) AS s, toDateTime(number) AS at FROM numbers(2)"
        found = calls.query_frame(HOOK, sql, replace_nonwords=True)
        pandas.testing.assert_frame_equal(found, native().query_dataframe(sql))
        frame = pandas.DataFrame({"unused": [0, 0], "at": MOMENTS[:1] * 2, "n": [1, 2], "x": [0.5, None]})
        self.assert_same_table(
            "n Int64, x Nullable(Float64), at DateTime('Asia/Tokyo')",
            lambda: native(use_numpy=True).insert_dataframe("INSERT INTO t VALUES", frame),
            lambda: calls.insert_frame(HOOK.get_client(), "INSERT INTO t VALUES", frame),
        )

    def test_frames_of_the_db_api_hook(self):
        row = "SELECT toDecimal32(1.5, 2) AS d, toDateTime(0, 'Asia/Tokyo') AS z, toDateTime(0) AS t, toDate(1), NULL"
        for sql in row, f"{row} WHERE 0":
            expected = pandas.read_sql(sql, connect(host="127.0.0.1", port=int(NATIVE_PORT)))
            pandas.testing.assert_frame_equal(calls.read_frame(HOOK, sql), expected)

    def test_streams(self):
        sql, settings = "SELECT number, toFixedString('a', 2), 'b' FROM numbers(5)", {"max_block_size": 2}
        found = calls.iter_rows(HOOK.get_client(), sql, settings=settings)
        self.assertEqual(list(found), list(native().execute_iter(sql, settings=settings)))

    def test_what_each_driver_does_at_its_timeout(self):
        slow = {"function_sleep_max_microseconds_per_block": 10**8}

        def outcome(driver, kind):
            table = f"{driver}_{kind}"
            native().execute(f"CREATE OR REPLACE TABLE {table} ENGINE = MergeTree ORDER BY () AS SELECT 0 AS n")
            sql = {
                "steady": f"INSERT INTO {table} SELECT sleepEachRow(1) FROM numbers(20) SETTINGS max_block_size = 1",
                "stalled": f"INSERT INTO {table} SELECT sleep(20)",
                "silent": f"DROP TABLE {table} SYNC",
            }[kind]
            if kind == "silent":  # the command waits for this reader
                pool.submit(native(**slow).execute, f"SELECT sleep(25) FROM {table}")
                time.sleep(3)
            try:
                if driver == "native":
                    Client("127.0.0.1", port=int(NATIVE_PORT), send_receive_timeout=15, settings=slow).execute(sql)
                else:
                    limit = {"send_receive_timeout": 86400 if driver == "patient" else 15}
                    calls.ClickHouseHook(client_kwargs=limit, session_settings=slow).run(sql)
            except (OperationalError, TimeoutError):
                return "times out"
            return "waits"

        kinds = ["steady", "stalled", "silent"]
        with ThreadPoolExecutor(12) as pool:
            found = {driver: pool.map(outcome, [driver] * 3, kinds) for driver in ("native", "http", "patient")}
            self.assertEqual(list(found["native"]), ["waits", "waits", "times out"])
            self.assertEqual(list(found["http"]), ["waits", "times out", "times out"])
            self.assertEqual(list(found["patient"]), ["waits"] * 3)
        self.assertEqual(native().execute("SELECT count() FROM patient_stalled"), [(2,)])

    def test_a_late_failure_is_a_server_error_when_the_reply_is_held(self):
        client = calls.ClickHouseHook(session_settings={"wait_end_of_query": 1}).get_client()
        with self.assertRaises(DatabaseError) as caught:
            client.command("SELECT throwIf(number = 900000) FROM numbers(1000000) SETTINGS max_block_size = 1000")
        self.assertEqual(caught.exception.code, 395)


unittest.main(argv=sys.argv[:1])
