"""Weekly upkeep, and the removal of a country's orders on request."""

from datetime import datetime

from airflow import DAG
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator

with DAG(
    "housekeeping",
    schedule="@weekly",
    start_date=datetime(2024, 1, 1),
    catchup=False,
    params={"country": "XX"},
) as dag:
    forget = ClickHouseOperator(
        task_id="forget_country",
        sql="ALTER TABLE shop.orders DELETE WHERE country LIKE '{{ params.country }}'",
    )

    for table in ("orders", "exchange_rates"):
        forget >> ClickHouseOperator(task_id=f"merge_{table}", sql=f"OPTIMIZE TABLE shop.{table} FINAL")
