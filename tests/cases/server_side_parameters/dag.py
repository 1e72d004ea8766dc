from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator

SQL = "SELECT id FROM events WHERE name = {name:String}"

with DAG("server_side_parameters", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    ClickHouseOperator(task_id="see_task", sql=SQL, parameters={"name": "one"}, settings={"server_side_params": True})

    @task
    def see():
        return ClickHouseHook().execute(SQL, {"name": "50% off"}, settings={"server_side_params": True})

    see()
