from datetime import datetime

from airflow import DAG
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator

with DAG("operator_jinja_branch", start_date=datetime(2024, 1, 1), schedule=None, params={"full": False}) as dag:
    ClickHouseOperator(task_id="a", sql="{% if params.full %}TRUNCATE TABLE sink{% else %}SELECT 1{% endif %}")
    ClickHouseOperator(task_id="see", sql="{% if params.full %}TRUNCATE TABLE sink{% else %}SELECT toFixedString('a', 2){% endif %}")
