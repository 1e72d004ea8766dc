from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator

# The function is named in the text and never called, so the case needs no other server.
PLAN = "EXPLAIN AST INSERT INTO sink SELECT * FROM s3('bucket/file.csv')"

with DAG("long_statement", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    ClickHouseOperator(task_id="see_task", sql=PLAN)

    @task
    def see():
        return ClickHouseHook().execute(PLAN)

    see()
