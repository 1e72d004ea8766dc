from datetime import datetime

from airflow import DAG
from airflow.utils.task_group import TaskGroup
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator


default_args = {"clickhouse_conn_id": "warehouse", "hook_params": {"database": "default"}}
LIMITS = {"max_threads": 7}

with DAG("operator_task_group", start_date=datetime(2024, 1, 1), schedule=None, default_args=default_args) as dag:
    ClickHouseOperator(task_id="outside", sql="INSERT INTO sink VALUES (1, 'outside')")
    with TaskGroup("inner", default_args={"database": "staging", "settings": LIMITS}):
        ClickHouseOperator(task_id="inside", sql="INSERT INTO sink SELECT 2, toString(getSetting('max_threads'))")
    ClickHouseOperator.partial(task_id="each", sql="INSERT INTO sink VALUES (3, %(name)s)").expand(parameters=[{"name": "a"}, {"name": "b"}])
