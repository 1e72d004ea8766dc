"""The hook of the plugin's 1.x releases."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from itertools import islice
from typing import Any, NewType, TypedDict

from airflow.providers.common.compat.sdk import BaseHook

from .client import Client

default_conn_name = "clickhouse_default"

ExecuteParamsT = NewType("ExecuteParamsT", list | tuple | Generator | dict)  # type: ignore[valid-newtype]
ExecuteReturnT = NewType("ExecuteReturnT", int | list | tuple)  # type: ignore[valid-newtype]


class ExternalTable(TypedDict):
    name: str
    structure: list[tuple[str, str]]
    data: list[dict[str, Any]]


def _provider_hook(owner: Any, conn_id: str, database: str | None) -> Any:
    from airflow.providers.clickhousedb.hooks import clickhouse

    hook = clickhouse.ClickHouseHook(clickhouse_conn_id=conn_id, database=database)
    hook.get_connection = owner.get_connection  # which a subclass or a test may have replaced
    return hook


def _shortened(params: Any, limit: int = 10) -> str:
    """The first parameters, for the log."""
    if isinstance(params, Generator) or len(params) <= limit:
        return str(params)
    shown = str(dict(islice(params.items(), limit)) if isinstance(params, dict) else params[:limit])
    return f"{shown[:-1]} … and {len(params) - limit} more parameters{shown[-1]}"


def _log_line(sql: str, params: Any) -> str:
    return f"{sql} with {_shortened(params)}" if params else sql


def _statements_in(sql: str | Iterable[str]) -> Iterable[str]:
    return [sql] if isinstance(sql, str) else sql


class ClickHouseHook(BaseHook):
    def __init__(
        self, *args: Any, clickhouse_conn_id: str = default_conn_name, database: str | None = None, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self._clickhouse_conn_id = clickhouse_conn_id
        self._database = database

    def get_conn(self) -> Client:
        return Client(_provider_hook(self, self._clickhouse_conn_id, self._database))

    def execute(
        self,
        sql: str | Iterable[str],
        params: Any = None,
        with_column_types: bool = False,
        external_tables: list[ExternalTable] | None = None,
        query_id: str | None = None,
        settings: dict[str, Any] | None = None,
        types_check: bool = False,
        columnar: bool = False,
    ) -> Any:
        """Run statements in one session, and return the result of the last."""
        client, result = self.get_conn(), None
        try:
            for statement in _statements_in(sql):
                self.log.info(_log_line(statement, params))
                result = client.execute(
                    statement,
                    params=params,
                    with_column_types=with_column_types,
                    external_tables=external_tables,
                    query_id=query_id,
                    settings=settings,
                    types_check=types_check,
                    columnar=columnar,
                )
        finally:
            client.disconnect()
        return result
