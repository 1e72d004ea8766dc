from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.operators.python import PythonOperator
from clickhouse_calls import sql_task

with DAG("operator_insert_rows", start_date=datetime(2024, 1, 1), schedule=None) as dag:

    @task
    def extract():
        return [(1, "a"), (2, "b")]

    PythonOperator(task_id="load", python_callable=sql_task, op_kwargs={"sql": "INSERT INTO sink (id, name) VALUES", "parameters": extract()})
