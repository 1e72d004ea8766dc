from datetime import datetime

from airflow import DAG
from airflow.operators.empty import EmptyOperator
from airflow.providers.common.sql.operators import sql
from airflow_clickhouse_plugin.operators.clickhouse_dbapi import *
from airflow_clickhouse_plugin.sensors.clickhouse_dbapi import ClickHouseSqlSensor


class Branch(sql.BranchSQLOperator, ClickHouseBaseDbApiOperator):
    pass

with DAG("wrapper_branch", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    ClickHouseSqlSensor(task_id="wait", conn_id="warehouse", hook_params={"schema": "staging"}, sql="SELECT count() = 2 FROM events", poke_interval=0.1, timeout=1)
    ClickHouseSQLExecuteQueryOperator(task_id="see", hook_params={"schema": "staging"}, sql="SELECT count(), toFixedString('a', 2) FROM events")
    ClickHouseSQLTableCheckOperator(task_id="table", database="staging", table="events", checks={"two": {"check_statement": "COUNT(*) = 2"}})
    ClickHouseSQLColumnCheckOperator(task_id="column", table="events", column_mapping={"id": {"max": {"equal_to": 2}}})
    ClickHouseSQLThresholdCheckOperator(task_id="threshold", sql="SELECT count() FROM events", min_threshold=3, max_threshold=3)
    ClickHouseSQLCheckOperator(task_id="fail_check", sql="SELECT count() FROM sink")
    branch = Branch(task_id="branch", conn_id="warehouse", database="staging", sql="SELECT count() = 2 FROM events", follow_task_ids_if_true=["yes"], follow_task_ids_if_false=["no"])
    branch >> [EmptyOperator(task_id="yes"), EmptyOperator(task_id="no")]
