"""The hook, the operator and the sensor of the plugin's 0.x releases."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from airflow.providers.common.compat.sdk import BaseHook, BaseOperator
from airflow.providers.common.sql.sensors.sql import SqlSensor

from .client import Client
from .frames import _frame_of_rows
from .hooks import _provider_hook, _shortened, _statements_in, default_conn_name


def _under_its_old_name(legacy: Any) -> Any:
    """Airflow shows the name of a task's class, and cluster policies and metrics go by it."""
    legacy.__name__ = legacy.__name__.removeprefix("Legacy")
    return legacy


@_under_its_old_name
class LegacyClickHouseHook(BaseHook):
    conn_name_attr = "clickhouse_conn_id"
    default_conn_name = default_conn_name

    def __init__(self, clickhouse_conn_id: str = default_conn_name, database: str | None = None) -> None:
        super().__init__()
        self.clickhouse_conn_id = clickhouse_conn_id
        self.database = database

    def get_conn(self) -> Client:
        return Client(_provider_hook(self, self.clickhouse_conn_id, self.database or None))

    def run(
        self,
        sql: str | Iterable[str],
        parameters: Any = None,
        with_column_types: bool = False,
        types_check: bool = False,
    ) -> Any:
        """Run statements in one session, and return the result of the last."""
        client, result = self.get_conn(), None
        try:
            for statement in _statements_in(sql):
                self._log_query(statement, parameters)
                result = client.execute(
                    statement, params=parameters, with_column_types=with_column_types, types_check=types_check
                )
        finally:
            client.disconnect()
        return result

    def get_records(self, sql: str, parameters: Any = None) -> Any:
        return self._ask(sql, parameters, lambda client: client.execute(sql, params=parameters))

    def get_first(self, sql: str, parameters: Any = None) -> Any:
        """Read no more than the first block, and stop the query."""
        return self._ask(sql, parameters, lambda client: next(client.execute_iter(sql, params=parameters), None))

    def get_pandas_df(self, sql: str) -> Any:
        rows, structure = self.run(sql, with_column_types=True)
        return _frame_of_rows(rows, [name for name, _ in structure])

    def _ask(self, sql: str, parameters: Any, call: Callable[[Client], Any]) -> Any:
        self._log_query(sql, parameters)
        client = self.get_conn()
        try:
            return call(client)
        finally:
            client.disconnect()

    def _log_query(self, sql: str, parameters: Any) -> None:
        self.log.info("%s%s", sql, f" with {self._log_params(parameters)}" if parameters else "")

    @staticmethod
    def _log_params(parameters: Any, limit: int = 10) -> str:
        return _shortened(parameters, limit)


@_under_its_old_name
class LegacyClickHouseOperator(BaseOperator):
    template_fields: Sequence[str] = ("_sql",)
    template_ext: Sequence[str] = (".sql",)
    template_fields_renderers = {"_sql": "sql"}
    default_conn_name = default_conn_name

    def __init__(
        self,
        sql: str | Iterable[str],
        clickhouse_conn_id: str = default_conn_name,
        parameters: Any = None,
        database: str | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self._sql, self._parameters = sql, parameters
        self._conn_id, self._database = clickhouse_conn_id, database

    def execute(self, context: Any) -> Any:
        hook = LegacyClickHouseHook(clickhouse_conn_id=self._conn_id, database=self._database)
        return hook.run(self._sql, self._parameters)


@_under_its_old_name
class LegacyClickHouseSqlSensor(SqlSensor):
    template_fields: Sequence[str] = ("sql",)
    template_ext: Sequence[str] = (".sql",)
    default_conn_name = default_conn_name

    def __init__(
        self,
        sql: str | None = None,
        clickhouse_conn_id: str = default_conn_name,
        parameters: Any = None,
        database: str | None = None,
        success: Callable[[Any], Any] | None = None,
        failure: Callable[[Any], Any] | None = None,
        fail_on_empty: bool = False,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        checks = {"success": success, "failure": failure, "fail_on_empty": fail_on_empty}
        super().__init__(*args, conn_id=clickhouse_conn_id, sql=sql, parameters=parameters, **checks, **kwargs)
        self._database = database

    def _get_hook(self) -> LegacyClickHouseHook:
        return LegacyClickHouseHook(clickhouse_conn_id=self.conn_id, database=self._database)
