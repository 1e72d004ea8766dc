from datetime import datetime

from airflow import DAG
from airflow.operators.python import PythonOperator
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook


class Writer:
    def __init__(self, hook, number):
        self.hook = hook
        self.number = number

    def write(self):
        self.hook.execute(f"INSERT INTO sink VALUES ({self.number}, 'a')")


class StagingWriter(Writer):
    def __init__(self):
        Writer.__init__(self, ClickHouseHook(database="staging"), 1)


class Store:
    def __init__(self, database):
        self.connection = ClickHouseHook(database=database)

    @classmethod
    def of_sales(cls):
        return cls("sales")


def query(sql, *args, **kwargs):
    return ClickHouseHook().execute(sql, *args, **kwargs)


def see_all():
    StagingWriter().write()
    Store.of_sales().connection.execute("INSERT INTO sink VALUES (2, 'b')")
    return [
        query("INSERT INTO sink VALUES", [(3, "c")]),
        query("SELECT %(n)s", params={"n": 4}),
        query("SELECT '100%%' AS text", with_column_types=True),
        ClickHouseHook().execute("SELECT name, type, position FROM system.columns WHERE table = 'orders'"),
    ]


def send(sql):
    ClickHouseHook().execute(sql)


with DAG("hook_through_classes", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    PythonOperator(task_id="see_all", python_callable=see_all)
    PythonOperator(task_id="send", python_callable=send, op_args=["write.sql"], templates_exts=[".sql"])
