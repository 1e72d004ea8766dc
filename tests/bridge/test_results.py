"""Statements, parameters and what is read back."""

import pickle
from datetime import datetime, time, timedelta, timezone
from uuid import uuid4

import pandas
from sides import NEW, Comparison, bridge, server

VALUES = [
    "unhex('ff00'), [unhex('fe'), 'ok'], toLowCardinality(unhex('ff')), 'Привет\\0'",
    "toFixedString('DE', 3), toFixedString(unhex('ff01'), 3), CAST(NULL, 'Nullable(FixedString(2))')",
    "CAST(map('k', (1, 'a')), 'Map(String, Tuple(n Int8, s String))'), CAST([(1, 'a')], 'Nested(n Int8, s String)')",
    "toDateTime(1719828000), toDateTime(1719828000, 'UTC'), toDateTime64(1719828000.123, 3, 'Asia/Tokyo')",
    "toDateTime('2040-07-01 10:00:00', 'Europe/Berlin'), toDateTime64('1901-01-01', 9, 'Asia/Kolkata')",
    "toDecimal32(20.5, 2), toDecimal64(100, 4), toDecimal128(0, 3), toDecimal32(100, 0)",
    """'{"city": "Oslo", "on": "2024-01-02", "a": {"b": [{"c": 1}]}, "z": null}'::JSON""",
]
SUMMER = "SELECT toDateTime('2024-03-02 11:30:00', 'Europe/Berlin') + number * 86400 * 90 AS at FROM numbers(2)"


class Results(Comparison):
    def test_values(self):
        for values in VALUES:
            self.assert_same_result(f"SELECT {values}", with_column_types=True)

    def test_many_blocks_and_many_distinct_values(self):
        sql = "SELECT toLowCardinality(toString(number)), repeat('é', number % 99) FROM numbers(70000)"
        self.assert_same(lambda side: hash(tuple(side.hook().execute(sql, settings={"max_block_size": 69000}))))

    def test_columns_that_are_mostly_default(self):
        table = "t ENGINE = MergeTree ORDER BY n SETTINGS ratio_of_defaults_for_sparse_serialization = 0.5"
        columns = "toUInt8(n = 3) AS i, repeat('a', i) AS s, toDateTime(i) AS at, toDecimal32(i, 1) AS d"
        server(f"CREATE OR REPLACE TABLE {table} AS SELECT number AS n, {columns} FROM numbers(9)")
        self.assert_same_result("SELECT * FROM t")

    def test_the_columns_of_an_empty_result(self):
        for sql in "SELECT 1 AS n WHERE 0; -- none", "SHOW TABLES LIKE 'absent'", "SYSTEM DROP DNS CACHE":
            self.assert_same_result(sql, with_column_types=True)
            self.assert_same(lambda side, sql=sql: side.hook().get_conn().query_dataframe(sql))

    def test_an_empty_query_runs_once(self):
        sql = f"SELECT {uuid4().int} WHERE 0"
        NEW.hook().execute(sql, with_column_types=True)
        server("SYSTEM FLUSH LOGS")
        runs = f"SELECT count() FROM system.query_log WHERE type = 'QueryFinish' AND query = '{sql}'"
        self.assertEqual(server(runs), "1")

    def test_percent_signs(self):
        self.assert_same_result("SELECT '5%', '100%%'")
        self.assert_same_result("SELECT '100%%'", {})
        self.assert_same_result("SELECT '100%%', '{a:b}', lower(%(name)s)", {"name": "O'%%"})

    def test_digits_below_a_microsecond(self):
        self.assert_same_result(
            "SELECT fromUnixTimestamp64Nano(toInt64(1719828000999999000 + number * 125)) FROM numbers(9)"
        )

    def test_times_as_parameters(self):
        self.assert_same_result("SELECT %(at)s", {"at": time(1, 2, 3, 456789)})
        self.assert_same_result("SELECT %(at)s", {"at": pandas.Timestamp("2024-07-01 10:00", tz="Asia/Tokyo")})

    def test_a_closing_format(self):
        for sql in [
            "SELECT 1 format CSV; -- closing",
            "SELECT 1 FORMAT NoSuchFormat",
            "SELECT 1 FORMAT Null",
            "EXPLAIN SYNTAX SELECT 1 FORMAT Null",
            "SELECT 1 AS format ORDER BY format DESC",
            "SELECT 1 AS format, format other",
            "SELECT 'a FORMAT b'",
        ]:
            self.assert_same_result(sql, with_column_types=True)
        self.assert_same_result("SELECT missing FORMAT TSV SETTINGS max_threads = 1", fails=True)

    def test_settings(self):
        settings = {"max_threads": 3, "no_such_setting": 1, "insert_block_size": 5, "output_format": "CSV"}
        self.assert_same_result("SELECT getSetting('max_threads'), queryID()", settings=settings, query_id="named")

    def test_settings_that_a_caller_changes_on_its_client(self):
        def action(side):
            client = side.hook().get_conn()
            client.settings["max_threads"], client.client_settings["strings_as_bytes"] = 3, True
            return client.execute("SELECT getSetting('max_threads'), 'a'")

        self.assert_same(action)

    def test_use_numpy_in_a_call_and_in_the_connection(self):
        sql, on = "SELECT number, toFixedString('a', 2), unhex('ff') FROM numbers(3)", {"use_numpy": True}
        self.assert_same_result("SELECT number FROM numbers(3)", settings=on)
        self.assert_same_result("SELECT 1, CAST(1, 'SimpleAggregateFunction(max, UInt64)')", settings=on)
        self.assert_same_result(sql, settings=on, columnar=True)
        self.assert_same(lambda side: side.hook(settings=on).get_conn().query_dataframe(sql))

    def test_a_time_keeps_its_offset_in_arithmetic(self):
        def action(side):
            winter, summer = (row[0] for row in side.hook().execute(SUMMER))
            zone, later = winter.tzinfo, winter + timedelta(days=30)
            derived = [zone.normalize(later), zone.localize(datetime(2024, 10, 27, 2, 30)), summer.astimezone(zone)]
            return (
                later,
                summer - winter,
                zone.zone,
                derived,
                datetime(2024, 7, 1, tzinfo=timezone.utc).astimezone(zone),
            )

        self.assert_same(action)

    def test_a_zoned_time_can_be_pickled(self):
        rows = NEW.hook().execute(SUMMER)
        self.assertEqual(repr(pickle.loads(pickle.dumps(rows))), repr(rows))

    def test_a_zoned_time_in_an_xcom(self):
        try:
            from airflow.sdk.serde import deserialize, serialize
        except ImportError:
            from airflow.serialization.serde import deserialize, serialize

        for sql in SUMMER, "SELECT toDateTime(1719828000, 'UTC')":
            self.assert_same(lambda side, sql=sql: deserialize(serialize(side.hook().execute(sql))))

    def test_zoned_times_in_a_frame(self):
        self.assert_same(lambda side: side.hook().get_conn().query_dataframe(SUMMER))
        self.assert_same(lambda side: side.module.LegacyClickHouseHook(side.connection()).get_pandas_df(SUMMER))
        self.assert_same(lambda side: side.module.ClickHouseDbApiHook(side.connection()).get_df(SUMMER))

    def test_rows_that_http_cannot_give_are_refused(self):
        for sql, settings in [
            ("SELECT number % 2 AS k, count() FROM numbers(3) GROUP BY k WITH /* all */ TOTALS", {}),
            ("SELECT 1", {"extremes": True}),
            ("SELECT 1 SETTINGS max_threads = 1, extremes = 1", {}),
            ("SET extremes = 1", {}),
        ]:
            with self.subTest(sql), self.assertRaisesRegex(NotImplementedError, "over HTTP"):
                NEW.hook().execute(sql, settings=settings)
        self.assert_same_result("WITH totals AS (SELECT 'WITH TOTALS' AS extremes) SELECT * FROM totals")

    def test_what_the_client_lacks_is_named(self):
        with self.assertRaisesRegex(AttributeError, "no 'execute_with_progress' over HTTP"):
            NEW.hook().get_conn().execute_with_progress("SELECT 1")

    def test_the_progress_of_a_write(self):
        def action(side):
            server("CREATE OR REPLACE TABLE t (n UInt64) ENGINE = Memory")
            client = side.hook().get_conn()
            client.execute("INSERT INTO t SELECT * FROM numbers(7)")
            return client.last_query.progress.written_rows, client.last_query.progress.rows

        self.assert_same(action)

    def test_compression(self):
        rows = [(number,) for number in range(9)]
        hook = NEW.hook(extra={"compress": True})
        server("CREATE OR REPLACE TABLE t (n UInt64) ENGINE = Memory")
        hook.execute("INSERT INTO t VALUES", rows[:5], settings={"insert_block_size": 2})
        hook.execute("INSERT INTO t VALUES", rows[5:])
        self.assertEqual(hook.execute(["SET readonly = 1", "SELECT * FROM t ORDER BY n"]), rows)
        for failing in "number = 0", "number = 900000":
            with self.assertRaises(bridge.ServerException) as caught:
                hook.execute(f"SELECT throwIf({failing}), rand64() FROM numbers(1000000)")
            self.assertEqual(caught.exception.code, 395)
