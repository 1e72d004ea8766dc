"""What lasts from one statement to the next, and what calls, threads and processes share."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

from sides import NEW, Comparison, bridge, outcome, server

SESSION_NOT_FOUND, SESSION_IS_LOCKED = 372, 373
STATE = "SELECT currentDatabase(), currentUser(), getSetting('max_block_size')"


class Sessions(Comparison):
    def test_set_holds_against_what_the_library_would_send(self):
        for setting in "date_time_input_format = 'basic'", "readonly = 1", "cast_string_to_dynamic_use_inference = 0":
            self.assert_same_result([f"SET {setting}", f"SELECT getSetting('{setting.split()[0]}')"])

    def test_nothing_lasts_beyond_a_call(self):
        self.assert_same_result(["SET max_block_size = 7", "USE system", STATE])
        self.assert_same_result(STATE)
        self.assert_same_result([])

    def test_an_error_ends_the_session(self):
        def action(side, use):
            client = side.hook().get_conn()
            statements = ["SET max_block_size = 7", use, STATE, "SELECT missing", STATE]
            return [outcome(client.execute, statement) for statement in statements]

        for use in "USE system", "-- first\nUSE system":
            self.assert_same(lambda side, use=use: action(side, use))

    def test_the_database(self):
        server("CREATE DATABASE IF NOT EXISTS sales")
        analyst = {"login": "analyst", "password": "secret"}
        self.assertIn("sales", str(self.assert_same(lambda side: side.hook(**analyst).execute(STATE))))
        self.assert_same(lambda side: side.hook(schema="system", **analyst).execute(STATE))
        self.assert_same(lambda side: side.hook("default", schema="system", **analyst).execute(STATE))
        self.assert_same(lambda side: side.hook("missing").execute(STATE), fails=True)

    def test_a_changed_password_is_used(self):
        self.assert_same(lambda side: side.hook(login="airflow", password="secret").execute(STATE))
        self.assert_same(lambda side: side.hook(login="airflow", password="changed").execute(STATE), fails=True)

    def test_a_client_connects_at_its_first_statement(self):
        with patch("clickhouse_connect.get_client") as get_client, NEW.hook(password="unused").get_conn():
            get_client.assert_not_called()

    def test_a_session_asks_to_outlast_a_pause_and_ends_with_its_client(self):
        with NEW.hook().get_conn() as client:
            client.execute("CREATE TEMPORARY TABLE kept (n UInt8)")
            session = dict(client._session._params)
            self.assertEqual(session["session_timeout"], 3600)
        # The client does not wait for the end of the request that closes it, which holds the session's lock.
        for _ in range(100):
            with self.assertRaises(bridge.ServerException) as refusal:
                client._session.server.post(session, b"SELECT 1")
            if refusal.exception.code != SESSION_IS_LOCKED:
                break
            time.sleep(0.1)
        self.assertEqual(refusal.exception.code, SESSION_NOT_FOUND)

    def test_a_server_that_allows_only_shorter_sessions(self):
        with patch(f"{bridge.__name__}.sessions._SESSION_SECONDS", 9999):
            self.assert_same_result(["SET max_block_size = 7", STATE])

    def test_threads_share_nothing(self):
        hook = NEW.hook()
        with ThreadPoolExecutor(4) as pool:
            found = pool.map(lambda size: hook.execute([f"SET max_block_size = {size}", STATE])[0][2], range(1, 41))
            self.assertEqual(list(found), list(range(1, 41)))

    def test_forks_share_nothing(self):
        client = NEW.hook().get_conn()
        client.execute("SET max_block_size = 7")

        def is_right(numbers):
            return all(client.execute(f"SELECT {number}") == [(number,)] for number in numbers)

        if not (child := os.fork()):
            try:
                os._exit(0 if is_right(range(100)) and client.execute(STATE)[0][2] != 7 else 1)
            finally:
                os._exit(2)
        self.assertTrue(is_right(range(100, 200)))
        self.assertEqual((os.waitpid(child, 0)[1], client.execute(STATE)[0][2]), (0, 7))

    def test_a_statement_during_a_stream(self):
        def action(side):
            client = side.hook().get_conn()
            rows = client.execute_iter("SELECT * FROM system.numbers")
            return next(rows), outcome(client.execute, "SELECT 1"), client.execute("SELECT 2")

        self.assert_same(action)

    def test_a_stream_in_a_session(self):
        def action(side):
            client = side.hook().get_conn()
            client.execute("CREATE TEMPORARY TABLE kept AS SELECT * FROM numbers(5)")
            return [list(client.execute_iter("SELECT * FROM kept", chunk_size=2)) for _ in range(30)]

        self.assert_same(action)
