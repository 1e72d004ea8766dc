from datetime import datetime

from airflow import DAG
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator

with DAG("unknown_setting", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    ClickHouseOperator(task_id="see", sql="SELECT toUInt8(getSetting('max_threads'))", settings={"max_thraeds": 1, "max_threads": 3})
