from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook
from contextlib import contextmanager
@contextmanager
def client():
    c = ClickHouseHook().get_conn()
    try:
        yield c
    finally:
        c.disconnect()

with DAG("hook_context_manager", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        with client() as c:
            return repr(c.execute("SELECT 1"))
    see()
