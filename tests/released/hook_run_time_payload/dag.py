from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.providers.clickhousedb.hooks.clickhouse import ClickHouseHook
from clickhouse_calls import run_or_insert

with DAG("hook_run_time_payload", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def jobs():
        return [["INSERT INTO sink VALUES", [[1, "row"]]], ["INSERT INTO sink VALUES (2, %(name)s)", {"name": "bound"}], ["SELECT count() FROM sink FORMAT CSV", None]]

    @task
    def see(jobs):
        return [run_or_insert(ClickHouseHook(), sql, payload) for sql, payload in jobs]

    see(jobs.override(task_id="list")())
