from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook


class Warehouse(ClickHouseHook):
    def __init__(self, table, **kwargs):
        super().__init__(clickhouse_conn_id="warehouse", **kwargs)
        self.table = table

    def count(self):
        return self.execute(f"SELECT count() FROM {self.table}")[0][0]

    def add(self, rows):
        return super().execute(f"INSERT INTO {self.table} VALUES", rows)


with DAG("hook_subclass", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        sink = Warehouse("sink", database="staging")
        sink.execute("INSERT INTO sink VALUES (1, 'direct')")
        return sink.add([{"id": 2, "name": "added"}]), sink.count()

    see()
