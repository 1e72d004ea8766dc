"""The DB-API hook, and the operators and sensor of common.sql over it."""

from __future__ import annotations

from typing import Any

from airflow.providers.common.sql.hooks.sql import DbApiHook
from airflow.providers.common.sql.operators.sql import (
    BaseSQLOperator,
    BranchSQLOperator,
    SQLCheckOperator,
    SQLColumnCheckOperator,
    SQLExecuteQueryOperator,
    SQLIntervalCheckOperator,
    SQLTableCheckOperator,
    SQLThresholdCheckOperator,
    SQLValueCheckOperator,
)
from airflow.providers.common.sql.sensors.sql import SqlSensor

from .client import Client
from .cursors import _DbApiConnection
from .frames import _with_times_in_utc
from .hooks import _provider_hook, default_conn_name


class ClickHouseDbApiHook(DbApiHook):
    conn_name_attr = "clickhouse_conn_id"
    default_conn_name = default_conn_name
    clickhouse_conn_id: str

    def __init__(self, *args: Any, schema: str | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._schema = schema

    def get_conn(self) -> _DbApiConnection:
        hook = _provider_hook(self, self.clickhouse_conn_id, self._schema)
        connection = hook.get_connection(self.clickhouse_conn_id)
        hook.get_connection = lambda _: connection  # read once, for all cursors
        return _DbApiConnection(lambda: Client(hook))

    def _get_pandas_df(self, *args: Any, **kwargs: Any) -> Any:
        found = super()._get_pandas_df(*args, **kwargs)
        return map(_with_times_in_utc, found) if kwargs.get("chunksize") else _with_times_in_utc(found)

    def _get_pandas_df_by_chunks(self, *args: Any, **kwargs: Any) -> Any:
        yield from map(_with_times_in_utc, super()._get_pandas_df_by_chunks(*args, **kwargs))

    def get_openlineage_database_info(self, connection: Any) -> Any:
        from airflow.providers.openlineage.sqlparser import DatabaseInfo

        # The native port, so that datasets of a connection with no port keep their names.
        return DatabaseInfo(scheme="clickhouse", authority=self.get_openlineage_authority_part(connection, 9000))

    def get_openlineage_default_schema(self) -> str:
        return self._schema or "default"


class ClickHouseDbApiHookMixin:
    conn_id: str | None
    hook_params: dict[str, Any] | None

    def _get_clickhouse_db_api_hook(self, **extra_hook_params: Any) -> ClickHouseDbApiHook:
        named = {} if self.conn_id is None else {"clickhouse_conn_id": self.conn_id}
        return ClickHouseDbApiHook(**{**named, **(self.hook_params or {}), **extra_hook_params})


class ClickHouseBaseDbApiOperator(ClickHouseDbApiHookMixin, BaseSQLOperator):
    # Airflow applies default_args in the constructors that it wraps, so they stand where the plugin had them.
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)

    def get_db_hook(self) -> ClickHouseDbApiHook:
        return self._get_clickhouse_db_api_hook(schema=self.database)


class ClickHouseSQLExecuteQueryOperator(ClickHouseBaseDbApiOperator, SQLExecuteQueryOperator):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)


class ClickHouseSQLColumnCheckOperator(ClickHouseBaseDbApiOperator, SQLColumnCheckOperator):
    pass


class ClickHouseSQLTableCheckOperator(ClickHouseBaseDbApiOperator, SQLTableCheckOperator):
    pass


class ClickHouseSQLCheckOperator(ClickHouseBaseDbApiOperator, SQLCheckOperator):
    pass


class ClickHouseSQLValueCheckOperator(ClickHouseBaseDbApiOperator, SQLValueCheckOperator):
    pass


class ClickHouseSQLIntervalCheckOperator(ClickHouseBaseDbApiOperator, SQLIntervalCheckOperator):
    pass


class ClickHouseSQLThresholdCheckOperator(ClickHouseBaseDbApiOperator, SQLThresholdCheckOperator):
    pass


class ClickHouseBranchSQLOperator(ClickHouseBaseDbApiOperator, BranchSQLOperator):
    pass


class ClickHouseSqlSensor(ClickHouseDbApiHookMixin, SqlSensor):
    def _get_hook(self) -> ClickHouseDbApiHook:
        return self._get_clickhouse_db_api_hook()
