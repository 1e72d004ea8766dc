"""The hooks, operators and sensors, as Airflow and users' code meet them."""

import copy
import inspect
import pickle
import re
from datetime import datetime
from unittest.mock import Mock, patch

from airflow import DAG
from sides import OLD, Comparison, bridge, outcome, plugin, server

CLASSES = [name for name in bridge.__all__ if "ClickHouse" in name]
WRAPPERS = {
    "ClickHouseSQLExecuteQueryOperator": {"sql": ["SET max_threads = 3", "SELECT getSetting('max_threads')"]},
    "ClickHouseSQLCheckOperator": {"sql": "SELECT 1, '%%'"},
    "ClickHouseSQLValueCheckOperator": {"sql": "SELECT 1", "pass_value": 2},
    "ClickHouseSQLThresholdCheckOperator": {"sql": "SELECT 1", "min_threshold": 0, "max_threshold": "SELECT 2"},
    "ClickHouseSQLColumnCheckOperator": {"table": "one", "column_mapping": {"dummy": {"min": {"equal_to": 0}}}},
    "ClickHouseSQLTableCheckOperator": {"table": "one", "checks": {"rows": {"check_statement": "COUNT(*) = 2"}}},
}


def parameters(function):
    return [(one.name, one.kind, one.default) for one in inspect.signature(function).parameters.values()]


class Classes(Comparison):
    def test_names_methods_and_template_fields(self):
        for name in CLASSES:
            old, new = getattr(plugin, name), getattr(bridge, name)
            with self.subTest(name):
                self.assertEqual([base.__name__ for base in new.__mro__], [base.__name__ for base in old.__mro__])
                for attribute, value in vars(old).items():
                    if callable(value):
                        self.assertEqual(parameters(getattr(new, attribute)), parameters(getattr(old, attribute)))
                    elif not attribute.startswith(("__", "_abc")):
                        self.assertEqual(getattr(new, attribute), value)

    def test_the_methods_of_the_client(self):
        old = type(OLD.hook().get_conn())
        for name in "execute", "execute_iter", "query_dataframe", "insert_dataframe", "disconnect":
            self.assertEqual(parameters(getattr(bridge.Client, name)), parameters(getattr(old, name)))

    def test_default_args_attributes_and_copies(self):
        defaults = {"clickhouse_conn_id": "a", "conn_id": "b", "database": "c", "hook_params": {"schema": "d"}}
        defaults |= {"sql": "SELECT 1", "settings": {"e": 1}, "parameters": {"f": 2}}

        def action(side, name):
            with DAG("copied", start_date=datetime(2024, 1, 1), schedule=None, default_args=defaults):
                task = copy.deepcopy(getattr(side.module, name)(task_id="task"))
            return task.task_type, sorted((key, re.sub("0x[0-9a-f]+", "", repr(vars(task)[key]))) for key in vars(task))

        names = ["ClickHouseOperator", "ClickHouseSensor", "ClickHouseSQLExecuteQueryOperator", "ClickHouseSqlSensor"]
        for name in [*names, "LegacyClickHouseOperator"]:
            with self.subTest(name):
                self.assert_same(lambda side, name=name: action(side, name))

    def test_operators_can_be_pickled(self):
        for kind in bridge.ClickHouseOperator, bridge.LegacyClickHouseOperator:
            task = pickle.loads(pickle.dumps(kind(task_id="task", sql="SELECT 1")))
            self.assertEqual((type(task), task._sql), (kind, "SELECT 1"))

    def test_each_statement_is_logged_and_no_result(self):
        def action(side, name, params):
            hook = getattr(side.module, name)(clickhouse_conn_id=side.connection())
            with patch.object(type(hook), "log") as log:
                outcome(getattr(hook, "execute", None) or hook.run, ["SELECT 6 * 7", "SELECT '%%'"], params)
            return log.mock_calls and list(map(repr, log.mock_calls))

        for name in "ClickHouseHook", "LegacyClickHouseHook":
            for params in None, {"a": 1}, dict.fromkeys("abcdefghijkl"):
                logged = self.assert_same(lambda side, name=name, params=params: action(side, name, params))
                self.assertIn("SELECT 6 * 7", str(logged))

    def test_a_mock_of_the_client_or_of_the_connection(self):
        def mocked_client(side):
            with patch.object(side.module.ClickHouseHook, "get_conn") as get_conn:
                side.module.ClickHouseOperator(task_id="task", sql="SELECT 1", query_id="q").execute({})
            return list(map(repr, get_conn.mock_calls))

        def mocked_connection(side):
            connection = side.module.ClickHouseHook.get_connection(side.connection(schema="system"))
            with patch.object(side.module.ClickHouseHook, "get_connection", Mock(return_value=connection)):
                return side.module.ClickHouseHook(clickhouse_conn_id="undefined").execute("SELECT currentDatabase()")

        self.assert_same(mocked_client)
        self.assert_same(mocked_connection)

    def test_sensors(self):
        def poke(side, name, key, **arguments):
            sensor = getattr(side.module, name)(task_id="task", **{key: side.connection()}, **arguments)
            try:
                return sensor.poke({})
            except Exception as error:
                return type(error).__name__, str(error)

        for sql in "SELECT 0", "SELECT 1 WHERE 0":
            for name, key, arguments in [
                ("ClickHouseSensor", "clickhouse_conn_id", {}),
                ("ClickHouseSensor", "clickhouse_conn_id", {"is_failure": len}),
                ("ClickHouseSqlSensor", "conn_id", {"fail_on_empty": True}),
                ("LegacyClickHouseSqlSensor", "clickhouse_conn_id", {"success": lambda cell: cell == 0}),
            ]:
                arguments = {"name": name, "key": key, "sql": sql, **arguments}
                self.assert_same(lambda side, arguments=arguments: poke(side, **arguments))

    def test_wrappers(self):
        def execute(side, name):
            operator = getattr(side.module, name)
            task = operator(task_id="task", conn_id=side.connection(), database="system", **WRAPPERS[name])
            return outcome(task.execute, {"ti": Mock()})

        for name in WRAPPERS:
            with self.subTest(name):
                self.assert_same(lambda side, name=name: execute(side, name))

    def test_a_cursor(self):
        def action(side):
            server("CREATE OR REPLACE TABLE t (n UInt8) ENGINE = Memory")
            with side.module.ClickHouseDbApiHook(side.connection()).get_conn() as connection:
                cursor = connection.cursor()
                seen = [cursor.description, outcome(cursor.fetchone)]
                cursor.executemany("INSERT INTO t VALUES", [(1,), (2,), (3,)])
                seen += [cursor.rowcount, cursor.description, cursor.fetchall()]
                cursor.set_external_table("more", [("n", "UInt8")], [(4,)])
                cursor.set_stream_results(True, 2)
                cursor.execute("SELECT * FROM (SELECT * FROM t UNION ALL SELECT * FROM more) ORDER BY n")
                seen += [cursor.columns_with_types, cursor.fetchmany(), cursor.fetchmany(2), cursor.fetchall()]
            return seen, outcome(cursor.execute, "SELECT 1"), outcome(connection.cursor)

        self.assert_same(action)
