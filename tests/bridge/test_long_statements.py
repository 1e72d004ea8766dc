"""Statements that run long, are read slowly, or are stopped."""

import http.client
import os
import signal
import time
from unittest.mock import patch

from sides import NEW, Comparison, server

SLOW_INSERT = "INSERT INTO t SELECT sleepEachRow(0.1) FROM numbers(300) SETTINGS max_block_size = 1"
ENDLESS = "SELECT number FROM system.numbers WHERE cityHash64(number) = cityHash64(1) SETTINGS max_block_size = 999"


class TaskTimeout(BaseException):
    """Airflow raises one like it from a signal handler."""


def wait_until_running(sql: str, count: int) -> None:
    deadline = time.monotonic() + 15
    while server(f"SELECT count() FROM system.processes WHERE query = '{sql}'") != str(count):
        assert time.monotonic() < deadline, f"{sql} is not running {count} times"
        time.sleep(0.05)


class LongStatements(Comparison):
    def setUp(self):
        server("CREATE OR REPLACE TABLE t (n UInt8) ENGINE = Memory")

    def test_a_timeout_stops_the_statement(self):
        def interrupt(*_):
            wait_until_running(SLOW_INSERT, 1)
            raise TaskTimeout

        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, interrupt))
        hook = NEW.hook()
        hook.execute("SELECT 1")
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        with self.assertRaises(TaskTimeout):  # without progress, only KILL QUERY can stop it
            hook.execute(SLOW_INSERT, settings={"send_progress_in_http_headers": 0})
        wait_until_running(SLOW_INSERT, 0)
        self.assertEqual(server("SELECT count() FROM t"), "0")

    def test_the_death_of_the_worker_stops_the_statement(self):
        hook = NEW.hook()
        if not (worker := os.fork()):
            try:
                hook.execute(SLOW_INSERT)
            finally:
                os._exit(0)
        wait_until_running(SLOW_INSERT, 1)
        os.kill(worker, signal.SIGKILL)
        os.waitpid(worker, 0)
        wait_until_running(SLOW_INSERT, 0)
        self.assertEqual(server("SELECT count() FROM t"), "0")

    def test_more_progress_headers_than_python_takes(self):
        hook, often = NEW.hook(), {"http_headers_progress_interval_ms": 1, "interactive_delay": 1, "max_block_size": 1}
        hook.execute("SELECT 1")
        with patch.object(http.client, "_MAXHEADERS", 30):
            hook.execute("INSERT INTO t SELECT sleepEachRow(0.004) FROM numbers(200)", settings=often)
            with self.assertRaisesRegex(Exception, "Code: 395"):
                hook.execute("SELECT sum(throwIf(sleepEachRow(0.004) + number = 99)) FROM numbers(200)", settings=often)
        self.assertEqual(server("SELECT count() FROM t"), "200")

    def test_a_silent_statement_outlasts_the_connections_timeout(self):
        self.assert_same(lambda side: side.hook(extra={"send_receive_timeout": 1}).execute("SELECT sleep(1.3)"))

    def test_a_first_row_reads_one_block_and_stops_the_query(self):
        self.assert_same(lambda side: side.module.LegacyClickHouseHook(side.connection()).get_first(ENDLESS))
        wait_until_running(ENDLESS, 0)

    def test_a_stream_that_is_dropped_stops_its_query(self):
        next(NEW.hook().get_conn().execute_iter(ENDLESS))
        wait_until_running(ENDLESS, 0)

    def test_the_id_of_a_stopped_query_is_free_at_once(self):
        client = NEW.hook().get_conn()
        for _ in range(3):
            self.assertEqual(next(client.execute_iter(ENDLESS, query_id="again")), (1,))
            client.disconnect()

    def test_a_stream_is_read_on_while_the_caller_pauses(self):
        sql = "SELECT number, repeat(hex(number), 99) FROM numbers(99999) SETTINGS max_block_size = 999"
        with patch("clickhouse_calls.streams._LEAST_BYTES_A_SECOND", 10**9):
            rows = NEW.hook().get_conn().execute_iter(sql)
            first = next(rows)
            wait_until_running(sql, 0)  # the result is far larger than a socket holds
        self.assertEqual([first[0], *(row[0] for row in rows)], list(range(99999)))
