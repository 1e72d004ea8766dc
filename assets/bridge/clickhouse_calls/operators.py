"""The operator and the sensor of the plugin's 1.x releases."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from airflow.exceptions import AirflowException
from airflow.providers.common.compat.sdk import BaseOperator, BaseSensorOperator

from .hooks import ClickHouseHook, default_conn_name


class BaseClickHouseOperator(BaseOperator):
    """Holds the arguments of `ClickHouseHook.execute`, for a subclass to run with `_hook_execute`."""

    template_fields: Sequence[str] = ("_sql", "_parameters", "_external_tables", "_query_id", "_settings", "_database")
    template_ext: Sequence[str] = (".sql",)
    template_fields_renderers = {"_sql": "sql", "_parameters": "json", "_external_tables": "json", "_settings": "json"}

    def __init__(
        self,
        *args: Any,
        sql: str | Iterable[str],
        parameters: Any = None,
        with_column_types: bool = False,
        external_tables: list[Any] | None = None,
        query_id: str | None = None,
        settings: dict[str, Any] | None = None,
        types_check: bool = False,
        columnar: bool = False,
        clickhouse_conn_id: str = default_conn_name,
        database: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self._clickhouse_conn_id, self._database = clickhouse_conn_id, database
        self._sql, self._parameters, self._external_tables = sql, parameters, external_tables
        self._query_id, self._settings = query_id, settings
        self._with_column_types, self._types_check, self._columnar = with_column_types, types_check, columnar

    def _hook_execute(self) -> Any:
        return ClickHouseHook(clickhouse_conn_id=self._clickhouse_conn_id, database=self._database).execute(
            self._sql,
            self._parameters,
            self._with_column_types,
            self._external_tables,
            self._query_id,
            self._settings,
            self._types_check,
            self._columnar,
        )


class ClickHouseOperator(BaseClickHouseOperator):
    """Runs statements, and pushes the result of the last."""

    def execute(self, context: Any) -> Any:
        return self._hook_execute()


class ClickHouseSensor(BaseClickHouseOperator, BaseSensorOperator):
    """Shows a query's whole result to `is_failure` and then to `is_success`, which by default waits for any row."""

    def __init__(
        self,
        *args: Any,
        is_failure: Callable[[Any], Any] | None = None,
        is_success: Callable[[Any], Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self._is_failure = is_failure
        self._is_success = bool if is_success is None else is_success

    def poke(self, context: Any) -> Any:
        result = self._hook_execute()
        if self._is_failure is not None and (verdict := self._is_failure(result)):
            raise AirflowException(f"is_failure returned {verdict}")
        return self._is_success(result)
