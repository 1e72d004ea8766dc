from airflow_clickhouse_plugin.hooks.clickhouse import ExecuteReturnT
from airflow_clickhouse_plugin.operators.clickhouse import BaseClickHouseOperator


class ScriptOperator(BaseClickHouseOperator):
    def execute(self, context) -> ExecuteReturnT:
        self._sql = [part for part in self._sql.split(";") if part.strip()]
        return self._hook_execute()
