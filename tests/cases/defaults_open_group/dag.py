from datetime import datetime

from airflow import DAG
from airflow.utils.task_group import TaskGroup
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator


class Selling(TaskGroup):
    def __init__(self):
        super().__init__(group_id="selling", default_args={"database": "sales"})
        with self:
            ClickHouseOperator(task_id="write", sql="INSERT INTO sink VALUES (2, 'b')")


with DAG("defaults_open_group", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    with TaskGroup("staging", dag=dag, default_args={"database": "staging"}):
        ClickHouseOperator(task_id="write", sql="INSERT INTO sink VALUES (1, 'a')", dag=dag)
    Selling()
