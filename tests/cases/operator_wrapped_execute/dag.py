from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator


class Counter(ClickHouseOperator):
    def __init__(self, *, table, **kwargs):
        super().__init__(sql=f"SELECT count() FROM {table}", **kwargs)

    def execute(self, context):
        return super().execute(context)[0][0], self._sql

with DAG("operator_wrapped_execute", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    Counter(task_id="see", table="events", database="staging")

    @task
    def see_by_hand(**context):
        return ClickHouseOperator(task_id="inner", sql="SELECT max(id) FROM events").execute(context)

    see_by_hand()
