from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator

ClickHouseOperator(task_id="a", sql="INSERT INTO t VALUES {{ params.rows }}")
