from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator

# The server plays the other system itself.
LOAD = "INSERT INTO sink SELECT id, name FROM remote(concat('127.0.0.1:', toString(tcpPort())), staging.events)"

with DAG("long_statement", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    ClickHouseOperator(task_id="load", sql=LOAD)

    @task
    def see():
        return ClickHouseHook().execute(LOAD)

    see()
