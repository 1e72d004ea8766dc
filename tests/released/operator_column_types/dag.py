from datetime import datetime

from airflow import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from clickhouse_calls import plain_rows

with DAG("operator_column_types", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    SQLExecuteQueryOperator(task_id="see", conn_id="clickhouse_default", sql="SELECT id, name FROM events ORDER BY id", handler=lambda cursor: plain_rows(cursor, with_column_types=True))
