from datetime import datetime

from airflow import DAG
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator

from functools import partial
team = partial(DAG, start_date=datetime(2024, 1, 1), schedule=None, default_args={"database": "staging"})
with team("defaults_partial_dag") as dag:
    ClickHouseOperator(task_id="a", sql="INSERT INTO sink VALUES (1, 'a')")
