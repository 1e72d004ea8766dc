from datetime import datetime

from airflow import DAG
from airflow_clickhouse_plugin.sensors.clickhouse_dbapi import ClickHouseSqlSensor

with DAG("wrapper_sensor_default_args", start_date=datetime(2024, 1, 1), schedule=None, default_args={"database": "staging", "conn_id": "clickhouse_default"}) as dag:
    ClickHouseSqlSensor(task_id="s", sql="SELECT count() = 3 FROM events", timeout=1, poke_interval=1)
