from datetime import datetime

from airflow import DAG
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook
def audit(context, result=None):
    ClickHouseHook().execute("INSERT INTO sink VALUES", [(len(result), "rows")])

with DAG("operator_post_execute", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    ClickHouseOperator(task_id="a", sql="TRUNCATE TABLE staging.sink", post_execute=audit)
