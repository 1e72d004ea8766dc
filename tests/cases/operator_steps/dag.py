from datetime import datetime

from airflow import DAG
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator

STEPS = [
    {"task_id": "stage", "sql": "INSERT INTO sink VALUES (1, 'a')", "database": "staging"},
    {"task_id": "sell", "sql": "INSERT INTO sink VALUES (2, 'b')", "clickhouse_conn_id": "warehouse"},
    dict(
        task_id="see_code", sql="SELECT toFixedString('a', 2), getSetting('max_threads')", settings={"max_threads": 3}
    ),
]

with DAG("operator_steps", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    for step in STEPS:
        ClickHouseOperator(retries=0, **step)
    ClickHouseOperator.partial(
        task_id="each", sql="INSERT INTO sink SELECT getSetting('max_threads'), 'c'", settings={"max_threads": 5}
    ).expand(database=["staging", "sales"])
