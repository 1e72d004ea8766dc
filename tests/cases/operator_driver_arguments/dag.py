from datetime import datetime

from airflow import DAG
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator

with DAG("operator_driver_arguments", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    ClickHouseOperator(task_id="see_columns", sql="SELECT id, name FROM events ORDER BY id", columnar=True, types_check=True)
    ClickHouseOperator(task_id="see_types", sql="SELECT count() AS rows FROM events", with_column_types=True)
    ClickHouseOperator(task_id="see_empty", sql="SELECT id FROM events WHERE 0", with_column_types=True)
    ClickHouseOperator(
        task_id="see_id",
        sql=["SELECT 1", "INSERT INTO sink VALUES (1, 'a')", "SELECT queryID(), toUInt8(getSetting('max_threads'))"],
        query_id="run-{{ ds }}",  # shows in the query log
        settings={"max_threads": 3, "insert_block_size": 10},
    )
    ClickHouseOperator(
        task_id="see_external",
        sql="SELECT name FROM events WHERE id IN wanted",
        external_tables=[{"name": "wanted", "structure": [("id", "UInt32")], "data": [{"id": 1}]}],
    )
