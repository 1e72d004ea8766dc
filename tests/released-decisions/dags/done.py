from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

SQLExecuteQueryOperator(task_id="a", conn_id="clickhouse_default", sql="INSERT INTO t VALUES {{ params.rows }}")
