"""Errors, from the server and from the way to it."""

import os
import socket
from traceback import format_exception

from proxy import proxy
from sides import NEW, Comparison, bridge, outcome, plugin, server, spelled_error

LATE = "SELECT throwIf(number = 300000), number FROM numbers(400000)"


class Errors(Comparison):
    def test_every_class_of_the_driver(self):
        names = [name for name, kind in vars(plugin).items() if getattr(kind, "__module__", "").endswith(".errors")]
        for name in set(names) - {"ErrorCodes"}:
            old, new = getattr(plugin, name), getattr(bridge, name)
            with self.subTest(name):
                self.assertEqual([base.__name__ for base in new.__mro__], [base.__name__ for base in old.__mro__])
                self.assertEqual(
                    (str(new("a")), vars(new("a")), new("a").args), (str(old("a")), vars(old("a")), ("a",))
                )
                self.assertEqual(getattr(new, "code", None), getattr(old, "code", None))
                self.assertEqual(new is old, not os.environ["BRIDGE_ALONE"])

    def test_code_message_and_text(self):
        def action(side):
            try:
                side.hook().execute(f"SELECT throwIf(1, '{'long (X) ' * 300}')")
            except side.module.ServerException as error:
                return spelled_error(error), error.message[:99], "Stack trace:\n\n0. " in error.message, error.nested

        self.assertIn("395", str(self.assert_same(action)))

    def test_a_failure_after_the_first_rows(self):
        self.assert_same_result(LATE, fails=True)
        self.assert_same(lambda side: list(side.hook().get_conn().execute_iter(LATE)), fails=True)

    def test_a_stream_fails_when_it_is_read(self):
        def action(side):
            return outcome(next, side.hook().get_conn().execute_iter("SELECT missing"))

        self.assert_same(action)

    def test_a_refused_connection_and_no_password_shown(self):
        password = "hunter" + "2"
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            connection = {"port": closed.getsockname()[1], "login": "airflow", "password": password}
            self.assert_same(lambda side: side.hook(**connection).execute("SELECT 1"), fails=True)
            for fields in connection, {"login": "airflow", "password": password}:
                with self.assertRaises(bridge.Error) as caught:
                    NEW.hook(**fields).execute("SELECT 1")
                self.assertNotIn(password, "".join(format_exception(caught.exception)))

    def test_a_write_is_never_sent_twice(self):
        for answer, error in [
            (lambda head, data: b"", EOFError),
            (lambda head, data: b"HTTP/1.1 200 OK\r\nX-ClickHouse-Progress: {}\r\n", EOFError),
            (lambda head, data: b"HTTP/1.0 503 Busy\r\n\r\n", bridge.NetworkError),
        ]:
            server("CREATE OR REPLACE TABLE t (n UInt8) ENGINE = Memory")
            with proxy(answer) as (port, _), self.assertRaises(error):
                NEW.hook(port=port).execute("INSERT INTO t SELECT 1 AS marked")
            self.assertEqual(server("SELECT count() FROM t"), "1")

    def test_a_result_that_breaks_off(self):
        with proxy(lambda head, data: head + data[:-3]) as (port, _), self.assertRaises(EOFError):
            NEW.hook(port=port).execute("SELECT number AS marked FROM numbers(9)")

    def test_a_late_failure_as_older_servers_write_it(self):
        text = b"Code: 241. DB::Exception: Memory limit exceeded. (MEMORY_LIMIT_EXCEEDED) (version 23.8.1.1)\n"
        with proxy(lambda head, data: head + data + text) as (port, _):
            for sql in "SELECT 1 AS marked", "DROP TABLE IF EXISTS marked":
                expected = ("raised", "ServerException", 241, "Code: 241.\nDB::Exception: Memory limit exceeded")
                self.assertEqual(outcome(NEW.hook(port=port).execute, sql), expected)
