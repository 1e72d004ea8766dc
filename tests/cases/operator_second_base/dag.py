from datetime import datetime

from airflow import DAG
from airflow.operators.branch import BaseBranchOperator
from airflow.operators.empty import EmptyOperator
from airflow.sensors.base import BaseSensorOperator
from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook
from airflow_clickhouse_plugin.operators.clickhouse import BaseClickHouseOperator, ClickHouseOperator


class Wait(BaseClickHouseOperator, BaseSensorOperator):
    def poke(self, context):
        return self._hook_execute()[0][0] > 0


class Choose(BaseClickHouseOperator, BaseBranchOperator):
    def choose_branch(self, context):
        return self._hook_execute()[0][0]


class Split(ClickHouseOperator):
    def execute(self, context):
        hook = ClickHouseHook(clickhouse_conn_id=self._clickhouse_conn_id)
        for statement in self._sql.split(";"):
            hook.execute(statement)


with DAG("operator_second_base", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    Wait(task_id="wait", sql="SELECT count() FROM events", database="staging")
    Wait(task_id="fail_waiting", sql="SELECT 0", timeout=0.1, poke_interval=0.1)
    Choose(task_id="choose", sql="SELECT 'left'") >> [EmptyOperator(task_id="left"), EmptyOperator(task_id="right")]
    Split(task_id="split", sql="INSERT INTO sink VALUES (1, '100%%'); INSERT INTO sink VALUES (2, 'b')")
