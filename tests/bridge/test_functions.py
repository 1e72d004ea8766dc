"""The functions that take a provider hook or a clickhouse-connect client."""

import socket
from datetime import datetime
from decimal import Decimal

import pandas
from airflow.providers.clickhousedb.hooks.clickhouse import ClickHouseHook
from clickhouse_connect.driver.exceptions import DatabaseError, OperationalError
from sides import NEW, OLD, Comparison, bridge, server, spelled, stored
from test_inserts import DEDUPLICATED, INSERT
from test_results import VALUES


def provider(**connection):
    return ClickHouseHook(NEW.connection(**connection))


class Functions(Comparison):
    def assert_gives(self, found, expected):
        self.assertEqual(spelled(found), spelled(expected))

    def test_values_and_shapes(self):
        for source in provider(), provider().get_client():
            for sql in [*(f"SELECT {values}" for values in VALUES), "SELECT 1 AS n WHERE 0", "SELECT '%%' FORMAT CSV"]:
                rows, structure = OLD.hook().execute(sql, with_column_types=True)
                NEW.connection()
                self.assert_gives(bridge.run_sql(source, sql, with_column_types=True), (rows, structure))
                self.assert_gives(bridge.run_or_insert(source, sql, columnar=True), list(zip(*rows)))
                self.assert_gives(list(bridge.iter_rows(source, sql)), rows)
                self.assert_gives(bridge.first_row(source, sql), rows[0] if rows else None)

    def test_values_through_a_handler(self):
        for sql in [f"SELECT {values}" for values in (VALUES[1], *VALUES[2:4], VALUES[5])] + [
            "DROP TABLE IF EXISTS no"
        ]:
            self.assert_gives(provider().run(sql, handler=bridge.plain_rows), OLD.hook().execute(sql))

    def test_a_clients_session_is_shared_with_its_owner(self):
        client = provider(settings={"max_threads": 3}).get_client()
        client.command("CREATE TEMPORARY TABLE kept (n UInt8)")
        bridge.insert_rows(client, "INSERT INTO kept VALUES", iter([(1,)]))
        self.assertRaises(DatabaseError, bridge.run_sql, client, "SELECT missing")
        bridge.run_sql(client, ["SET max_block_size = 7", "SET date_time_input_format = 'basic'", "USE system"])
        sql = "SELECT n, currentDatabase(), getSetting('max_block_size'), getSetting('max_threads') FROM kept"
        self.assertEqual([client.query(sql).result_rows, bridge.run_sql(client, sql)], [[(1, "system", 7, 3)]] * 2)
        self.assertEqual(bridge.first_row(client, "SELECT getSetting('date_time_input_format')"), ("basic",))

    def test_errors_are_the_librarys(self):
        with self.assertRaises(DatabaseError) as caught:
            bridge.run_sql(provider(), "SELECT * FROM missing")
        self.assertEqual((caught.exception.code, caught.exception.name), (60, "UNKNOWN_TABLE"))
        with socket.socket() as closed, self.assertRaises(OperationalError) as caught:
            closed.bind(("127.0.0.1", 0))
            bridge.run_sql(provider(port=closed.getsockname()[1]), "SELECT 1")
        self.assertIsNone(caught.exception.code)

    def test_blocks_make_one_insert(self):
        server(DEDUPLICATED)
        settings = {"insert_block_size": 1, "insert_deduplication_token": "once"}
        self.assertEqual(bridge.sql_task(INSERT, [(1,), (2,)], NEW.connection(), settings=settings), 2)
        self.assertEqual(server("SELECT count() FROM t"), "2")

    def test_a_frame_is_inserted(self):
        columns = "n Nullable(Int64), s Nullable(String), d Decimal(9, 2), at DateTime('Asia/Tokyo')"
        rows = [(1, None, Decimal("1.5"), datetime(2024, 7, 1)), (None, "a", Decimal(2), datetime(2024, 1, 1))]
        server(f"CREATE OR REPLACE TABLE t ({columns}) ENGINE = Memory")
        OLD.hook().execute(INSERT, rows)
        expected, frame = stored(), pandas.DataFrame(rows, columns=["n", "s", "d", "at"])
        for given in frame, frame.convert_dtypes():
            server("TRUNCATE TABLE t")
            self.assertEqual((bridge.insert_frame(provider().get_client(), INSERT, given), stored()), (2, expected))

    def test_frames_are_read(self):
        row = "SELECT 1 + 1, toDecimal32(1.5, 2) AS d, toDateTime(9, 'Asia/Tokyo') AS z, toDateTime(9) AS t, NULL"
        for sql in row, f"{row} WHERE 0":
            expected = OLD.hook().get_conn().query_dataframe(sql)
            self.assert_gives(bridge.query_frame(provider(), sql, replace_nonwords=True), expected)
            expected = OLD.module.ClickHouseDbApiHook(OLD.connection()).get_df(sql)
            self.assert_gives(bridge.read_frame(provider(), sql), expected)

    def test_external_tables(self):
        tables = [{"name": "a", "structure": [("n", "Int32"), ("s", "String")], "data": [{"s": "o'\t", "n": 1}]}]
        data = bridge.external_tables(tables)
        self.assertEqual(bridge.run_sql(provider(), "SELECT * FROM a", external_data=data), [(1, "o'\t")])
        self.assertEqual(provider().get_client().query("SELECT * FROM a", external_data=data).first_row, (1, "o'\t"))

    def test_a_sensors_callable(self):
        query = {"sql": "SELECT 0", "clickhouse_conn_id": NEW.connection()}
        self.assertIs(bridge.rows_check()(**query), True)
        with self.assertRaisesRegex(Exception, "is_failure returned 1"):
            bridge.rows_check(is_failure=len)(**query)
