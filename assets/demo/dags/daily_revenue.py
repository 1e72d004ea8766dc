"""Sums up each day's orders by country."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator
from airflow_clickhouse_plugin.sensors.clickhouse import ClickHouseSensor

from shop.warehouse import CONN_ID

with DAG("daily_revenue", schedule="@daily", start_date=datetime(2024, 1, 1), catchup=False) as dag:
    wait_for_orders = ClickHouseSensor(
        task_id="wait_for_orders",
        clickhouse_conn_id=CONN_ID,
        sql="SELECT count() FROM shop.orders WHERE toDate(placed_at) = '{{ ds }}'",
        is_success=lambda rows: rows[0][0] > 0,
        mode="reschedule",
    )

    sum_up = ClickHouseOperator(
        task_id="sum_up",
        clickhouse_conn_id=CONN_ID,
        database="reports",  # the query leaves the database out
        sql="sql/daily_revenue.sql",
        settings={"max_execution_time": 600},
    )

    total = ClickHouseOperator(
        task_id="total",
        clickhouse_conn_id=CONN_ID,
        database="reports",
        sql=(
            "OPTIMIZE TABLE daily_revenue FINAL",
            "SELECT sum(cents) FROM daily_revenue WHERE day = '{{ ds }}'",
        ),
        query_id="daily-revenue-{{ ds_nodash }}",
    )

    @task
    def announce(rows):
        print(f"Revenue: {rows[0][0] / 100:.2f} EUR")

    wait_for_orders >> sum_up >> total
    announce(total.output)
