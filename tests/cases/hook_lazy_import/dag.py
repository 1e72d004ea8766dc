from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook

def get() -> "ClickHouseHook":
    from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook
    return ClickHouseHook()

with DAG("hook_lazy_import", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    @task
    def see():
        return repr(get().execute("SELECT 1"))
    see()
