from datetime import datetime

from airflow import DAG
from airflow_clickhouse_plugin.sensors.clickhouse import ClickHouseSensor


def has_two(rows):
    return len(rows) == 2

with DAG("sensor_rows", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    QUICK = {"poke_interval": 0.1, "timeout": 1}
    ClickHouseSensor(task_id="on_no_rows", sql="SELECT id FROM sink", is_success=lambda rows: not rows, **QUICK)
    ClickHouseSensor(task_id="two_rows", database="staging", sql="SELECT id FROM events WHERE day >= '{{ ds }}'", is_success=has_two, **QUICK)
    ClickHouseSensor(task_id="last_statement", sql=["SELECT 1 WHERE 0", "SELECT 0"], **QUICK)
    ClickHouseSensor(task_id="fail_on_rows", sql="SELECT id FROM events", is_failure=lambda rows: len(rows) == 3, **QUICK)
    ClickHouseSensor(task_id="fail_on_cell", sql="SELECT count() FROM events", is_failure=lambda rows: rows[0][0] == 3, **QUICK)
