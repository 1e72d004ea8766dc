"""What an insert stores."""

import time
from datetime import date, datetime
from decimal import Decimal
from unittest.mock import patch

import numpy
import pandas
from drawn_types import Colour, Level
from sides import NEW, OLD, Comparison, bridge, server

INSERT = "INSERT INTO t VALUES"
DEDUPLICATED = "CREATE OR REPLACE TABLE t (n UInt32) ENGINE = MergeTree ORDER BY n"
DEDUPLICATED += " SETTINGS non_replicated_deduplication_window = 99"
ENUM = "Enum8('red' = 1, 'green' = 2)"


class Inserts(Comparison):
    def assert_same_values(self, kind, *values, fails=False, **options):
        with self.subTest(kind=kind, values=values):
            rows = [(value,) for value in values]
            self.assert_same_table(f"v {kind}", lambda side: side.hook().execute(INSERT, rows, **options), fails)

    def test_all_blocks_share_one_deduplication_token(self):
        server(DEDUPLICATED)
        rows = ((number,) for number in range(2_200_000))
        sent = NEW.hook().execute(INSERT, rows, settings={"insert_deduplication_token": "once"})
        self.assertEqual((sent, server("SELECT count() FROM t")), (2_200_000, "2200000"))

    def test_a_retry_on_the_bridge_is_a_duplicate_of_the_plugins_insert(self):
        server(DEDUPLICATED)
        settings = {"insert_block_size": 3, "min_insert_block_size_rows": 1, "async_insert": 0}
        for side in OLD, NEW:
            side.hook().execute(INSERT, [(number,) for number in range(10)], settings=settings)
        self.assertEqual(server("SELECT count() FROM t"), "10")

    def test_a_generator_that_raises_stores_nothing(self):
        def rows():
            yield from [(1,), (2,), (3,)]
            time.sleep(0.2)
            raise KeyError

        def insert(side):
            try:
                side.hook().execute(INSERT, rows(), settings={"insert_block_size": 1})
            finally:
                time.sleep(0.4)

        self.assert_same_table("n UInt8", insert, fails=True)

    def test_a_pause_between_blocks_is_filled(self):
        def rows():
            for number in range(3):
                yield number, "a"
                time.sleep(0.1)

        for mode in 0, 1:
            settings = {"insert_block_size": 1, "async_insert": mode}
            with patch(f"{bridge.__name__}.streams._SECONDS_BETWEEN_FILLERS", 0.01):
                self.assert_same_table(
                    "n UInt8, s LowCardinality(String)",
                    lambda side, settings=settings: side.hook().execute(INSERT, rows(), settings=settings),
                )

    def test_the_server_refuses_a_block_among_many(self):
        rows, settings = [(number,) for number in range(50_000)], {"insert_block_size": 100}
        columns = "n UInt32, CONSTRAINT small CHECK n != 5"
        server(f"CREATE OR REPLACE TABLE t ({columns}) ENGINE = Memory")
        with self.assertRaises(bridge.ServerException) as caught:
            NEW.hook().execute(INSERT, rows, settings=settings | {"min_insert_block_size_rows": 1, "async_insert": 0})
        self.assertEqual(caught.exception.code, 469)

    def test_forms_of_the_statement(self):
        columns = "id UInt8, `a b` String DEFAULT 'x', e UInt8 EPHEMERAL 4, m UInt8 MATERIALIZED e, n Nested(k UInt8)"
        row = {"id": 1, "a b": "a", "e": 7, "n.k": [1], "x": 9}
        for sql in [
            "\ufeffINSERT INTO t VALUES",
            'insert into `default`."t"(\n`a b`, -- name\n id\n)values ',
            "INSERT INTO TABLE t (id, e, n.k) SETTINGS max_threads = 1 VALUES",
            "INSERT INTO t (t.id, default.t.`a b`, t.n.k) VALUES",
            "INSERT INTO t (* EXCEPT (id)) FORMAT Values",
            "INSERT INTO t (id) SELECT x + 1 FROM input('x UInt8') FORMAT Native",
            "INSERT INTO FUNCTION null('x UInt8, id UInt8') (x) VALUES",
        ]:
            with self.subTest(sql):
                self.assert_same_table(columns, lambda side, sql=sql: side.hook().execute(sql, [row]))
        for listed in "missing", "m", "id, id", "other.id":
            with self.subTest(listed):
                sql = f"INSERT INTO t ({listed}) VALUES"
                self.assert_same_table(columns, lambda side, sql=sql: side.hook().execute(sql, [row]), fails=True)
        self.assert_same_result("INSERT INTO missing VALUES", [], fails=True)

    def test_a_temporary_table(self):
        def action(side):
            client = side.hook().get_conn()
            client.execute("CREATE TEMPORARY TABLE values (format UInt8)")
            client.execute("INSERT INTO values (format) VALUES", [(1,), (2,)], settings={"insert_block_size": 1})
            return client.execute("SELECT sum(format) FROM values")

        self.assert_same(action)

    def test_rows_for_a_statement_that_takes_none(self):
        self.assert_same_result("DROP TABLE IF EXISTS missing", [(1,)], fails=True)

    def test_an_insert_with_no_rows_given_is_refused(self):
        with self.assertRaisesRegex(ValueError, "has no data"):
            NEW.hook().execute(INSERT)

    def test_values_that_the_driver_stored(self):
        self.assert_same_values(ENUM, Colour.green, Level.red, "red", 2)
        self.assert_same_values("DateTime64(3)", 1700000000123, datetime(2024, 1, 2, 3, 4, 5, 678900))
        self.assert_same_values("UInt128", -1, 2**130, types_check=True)
        self.assert_same_values("IPv4", 5, "10.0.0.1")
        self.assert_same_values("Date", date(9999, 12, 31), datetime(2024, 1, 2, 3))
        self.assert_same_values("Decimal(10, 2)", Decimal("1.239"), 2, 0.1, "3.5")
        self.assert_same_values("JSON", {"on": "2024-01-02", "n": [1, None], "t": [[1, None], "a"], "o": [{"p": [{}]}]})
        self.assert_same_values("String", None, settings={"input_format_null_as_default": True})

    def test_times_that_come_twice_or_never(self):
        moments = [datetime(2024, 10, 27, 2, 30), datetime(2024, 3, 31, 2, 30), datetime(1945, 5, 24, 12)]
        for kind in "DateTime64(0)", "DateTime64(0, 'Europe/Berlin')":
            self.assert_same_values(kind, *moments)
            self.assert_same_values(kind, *map(pandas.Timestamp, moments))

    def test_values_that_the_driver_refused(self):
        self.assert_same_values(ENUM, 3, fails=True)
        self.assert_same_values("UUID", None, fails=True)
        self.assert_same_values("UInt8", 1.7, fails=True)
        self.assert_same_values("String", 0, fails=True)
        self.assert_same_values("Int256", Decimal("NaN"), fails=True)
        self.assert_same_values("Map(String, UInt8)", "a", None, fails=True)
        self.assert_same_values("DateTime('UTC')", datetime.min.time(), fails=True)
        self.assert_same_values("JSON", {"a": "b"}, types_check=True, settings={"strings_as_bytes": True}, fails=True)
        self.assert_same_values("DateTime", pandas.NaT, fails=True)
        for types_check in False, True:
            self.assert_same_values("JSON", {"t": [["a", 2.0], 1]}, types_check=types_check, fails=True)
        self.assert_same_values("FixedString(3)", "a", settings={"strings_as_bytes": True}, fails=True)
        self.assert_same_values("FixedString(3)", "long", settings={"strings_as_bytes": True}, fails=True)

    def test_a_stored_number_that_is_no_member_of_its_enum(self):
        for kind in ENUM, f"Nullable({ENUM})":
            server(f"CREATE OR REPLACE TABLE t (v {kind}) ENGINE = Memory")
            OLD.hook().execute(INSERT, [(3,)], types_check=True)
            self.assert_same_result("SELECT * FROM t", fails=True)

    def test_a_row_that_is_longer_than_the_first(self):
        self.assert_same_table("n UInt8", lambda side: side.hook().execute(INSERT, [(1,), (2, "spare")]))

    def test_rows_and_columns_that_do_not_line_up(self):
        for data, columnar in ([[1, 2], [3]], True), ([(1, 2), (3,)], False), ([{"a": 1}, (1, 2)], False):
            self.assert_same_table(
                "a UInt8, b UInt8",
                lambda side, data=data, columnar=columnar: side.hook().execute(INSERT, data, columnar=columnar),
                fails=True,
            )

    def test_rows_of_dicts_under_types_check(self):
        for rows in [{"other": 1}, ([],)], [{"v": ""}]:
            self.assert_same_table(
                "v Nested(a UInt8)",
                lambda side, rows=rows: side.hook().execute(INSERT, rows, types_check=True),
                fails=True,
                flatten=False,
            )

    def test_arrays_of_times(self):
        for column in [
            pandas.array([None], "datetime64[s, UTC]"),
            numpy.array(["1901-12-13", "2024-10-27T01:59", "2024-10-27T03:00", "2040-07-01"], "datetime64[us]"),
        ]:
            self.assert_same_table(
                "at DateTime64(3, 'Europe/Berlin')",
                lambda side, column=column: side.hook(settings={"use_numpy": True}).execute(
                    INSERT, [column], columnar=True
                ),
            )

    def test_a_gap_among_floats_in_an_array_of_pandas(self):
        columns, on = [pandas.array([None, 0.5], object)], {"use_numpy": True}
        self.assert_same_table(
            "x Nullable(Float64)", lambda side: side.hook(settings=on).execute(INSERT, columns, columnar=True)
        )

    def test_a_frame_with_decimals(self):
        server("CREATE OR REPLACE TABLE t (d Decimal(9, 2)) ENGINE = Memory")
        frame = pandas.DataFrame({"d": [Decimal("1.5")]})
        NEW.hook().get_conn().insert_dataframe(INSERT, frame, settings={"use_numpy": True})
        self.assertEqual((server("SELECT * FROM t"), frame["d"][0]), ("1.5", Decimal("1.5")))
