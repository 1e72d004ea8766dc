from datetime import datetime

from airflow import DAG
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator

class Pipeline(DAG):
    def __init__(self, name):
        super().__init__(name, start_date=datetime(2024, 1, 1), schedule=None, default_args={"database": "staging"})
with Pipeline("defaults_dag_subclass") as dag:
    ClickHouseOperator(task_id="a", sql="INSERT INTO sink VALUES (1, 'a')")
