from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook

with DAG("hook_insert_grouped_rows", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        h = ClickHouseHook()
        h.execute("CREATE TABLE t (at DateTime('Asia/Tokyo')) ENGINE = Memory")
        by = {}
        by.setdefault("t", []).append((datetime(2024, 3, 1, 10),))
        for rows in by.values():
            h.execute("INSERT INTO t VALUES", rows)
        h.execute("INSERT INTO t VALUES", by["t"])
    see()
