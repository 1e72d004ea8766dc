from datetime import datetime

from airflow import DAG
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator
from airflow.utils.task_group import TaskGroup

with DAG("defaults_parent_group", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    outer = TaskGroup("outer", default_args={"database": "staging"})
    inner = TaskGroup("inner", parent_group=outer)
    ClickHouseOperator(task_id="a", sql="INSERT INTO sink VALUES (1, 'a')", task_group=inner)
