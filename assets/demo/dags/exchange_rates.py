"""Stores the day's exchange rates and checks that they arrived."""

from datetime import date, datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator
from airflow_clickhouse_plugin.operators.clickhouse_dbapi import ClickHouseSQLCheckOperator

with DAG("exchange_rates", schedule="@daily", start_date=datetime(2024, 1, 1), catchup=False) as dag:

    @task
    def list_currencies():
        currencies = [("USD", "US dollar"), ("GBP", "Pound sterling")]
        hook = ClickHouseHook(clickhouse_conn_id="warehouse", database="shop")
        hook.execute("TRUNCATE TABLE currencies")
        hook.execute("INSERT INTO currencies (code, name) VALUES", currencies)
        return hook.execute("SELECT code FROM currencies ORDER BY code")

    @task
    def fetch_rates(ds=None):
        return [(date.fromisoformat(ds), "USD", 1.08), (date.fromisoformat(ds), "GBP", 0.85)]

    store = ClickHouseOperator(
        task_id="store",
        clickhouse_conn_id="warehouse",
        sql="INSERT INTO shop.exchange_rates VALUES",
        parameters=fetch_rates(),
    )

    list_currencies() >> store
    store >> ClickHouseSQLCheckOperator(
        task_id="check",
        conn_id="warehouse",
        sql="SELECT count() FROM shop.exchange_rates",
    )
