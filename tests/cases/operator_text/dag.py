from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator


import json

from airflow.operators.empty import EmptyOperator

with DAG("operator_text", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    ClickHouseOperator(task_id="see_format", sql="SELECT count() FROM events FORMAT JSON")
    ClickHouseOperator(task_id="see_file", sql="sql/percent.sql")
    ClickHouseOperator(task_id="see_use", sql=["USE staging", "SELECT count() FROM events"])
    ClickHouseOperator(task_id="see_json", sql="SELECT %(name)s", parameters={"name": "report.json"})
    ClickHouseOperator(task_id="see_odd", sql="SELECT '%%%', '%'")
    ClickHouseOperator(task_id="see_empty_parameters", sql="SELECT '%%'", parameters={})
    ClickHouseOperator(task_id="see_none", sql=[f"SELECT {number}" for number in range(0)])
    for task_id, sql in json.loads('{"see_one": "SELECT 1", "see_two": ["SELECT 1", "SELECT 2"]}').items():
        ClickHouseOperator(task_id=task_id, sql=sql) >> EmptyOperator(task_id=f"after_{task_id}")

    @task
    def see(ti=None):
        return [ti.xcom_pull(task_ids=f"see_{count}") for count in ("one", "two")]

    [dag.get_task("see_one"), dag.get_task("see_two")] >> see()
