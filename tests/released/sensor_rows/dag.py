from datetime import datetime

from airflow import DAG
from airflow.providers.common.sql.sensors.sql import SqlSensor
from airflow.sensors.python import PythonSensor
from clickhouse_calls import rows_check


def has_two(rows):
    return len(rows) == 2

with DAG("sensor_rows", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    QUICK = {"poke_interval": 0.1, "timeout": 1}
    PythonSensor(task_id="on_no_rows", python_callable=rows_check(is_success=lambda rows: not rows), op_kwargs={"sql": "SELECT id FROM sink"}, **QUICK)
    PythonSensor(task_id="two_rows", python_callable=rows_check(is_success=has_two), op_kwargs={"database": "staging", "sql": "SELECT id FROM events WHERE day >= '{{ ds }}'"}, **QUICK)
    PythonSensor(task_id="last_statement", python_callable=rows_check(), op_kwargs={"sql": ["SELECT 1 WHERE 0", "SELECT 0"]}, **QUICK)
    PythonSensor(task_id="fail_on_rows", python_callable=rows_check(is_failure=lambda rows: len(rows) == 3), op_kwargs={"sql": "SELECT id FROM events"}, **QUICK)
    SqlSensor(task_id="fail_on_cell", conn_id="clickhouse_default", sql="SELECT count() FROM events", failure=lambda cell: cell == 3, success=lambda _: True, **QUICK)
