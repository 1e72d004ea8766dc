from datetime import datetime

from airflow import DAG
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator

from contextlib import contextmanager
@contextmanager
def pipeline(name):
    with DAG(name, start_date=datetime(2024, 1, 1), schedule=None, default_args={"database": "staging"}) as d:
        yield d
with pipeline("defaults_context_manager") as dag:
    ClickHouseOperator(task_id="a", sql="INSERT INTO sink VALUES (1, 'a')")
