from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator

# The test server has no outside source, so a view that is called like one stands in.
VIEW = "CREATE VIEW s3_events AS SELECT id, name FROM staging.events WHERE id >= {least:UInt32}"
LOAD = "INSERT INTO sink SELECT * FROM s3_events(least = 8)"

with DAG("long_statement", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    load = ClickHouseOperator(task_id="load", sql=[VIEW, LOAD])

    @task
    def see():
        return ClickHouseHook().execute([LOAD, "DROP VIEW s3_events"])

    load >> see()
