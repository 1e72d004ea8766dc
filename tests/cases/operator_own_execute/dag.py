from datetime import datetime

from airflow import DAG
from scripts import ScriptOperator

with DAG("operator_own_execute", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    ScriptOperator(task_id="see", clickhouse_conn_id="warehouse", database="staging", sql="sql/load.sql")
