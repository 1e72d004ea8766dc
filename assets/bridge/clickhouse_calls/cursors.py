"""A DB-API connection and cursor that behave as clickhouse-driver's."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from .errors import DbApiInterfaceError, DbApiOperationalError, DbApiProgrammingError, Error


class Column(NamedTuple):
    name: str
    type_code: str
    display_size: None = None
    internal_size: None = None
    precision: None = None
    scale: None = None
    null_ok: bool = True


class _Cursor:
    def __init__(self, client: Any, connection: _DbApiConnection) -> None:
        self._client, self._connection = client, connection
        self._rows: Iterator[Any] | None = None
        self._is_closed = self._is_streaming = False
        self._buffer_rows = 0
        self._tables: dict[str, Any] = {}
        self._options: dict[str, Any] = {"settings": None, "types_check": False, "query_id": None}
        self.arraysize = 1
        self.rowcount = -1
        self.description: list[Column] | None = None
        self.columns_with_types: list[tuple[str, str]] | None = None

    def __enter__(self) -> _Cursor:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.fetchone, None)

    def close(self) -> None:
        self._client.disconnect()
        self._is_closed = True
        if self in self._connection.cursors:
            self._connection.cursors.remove(self)

    def execute(self, operation: str, parameters: Any = None) -> None:
        result = self._run(operation, params=parameters, with_column_types=True)
        if isinstance(result, int):
            self.rowcount = result
            return
        rows, self.columns_with_types = (result, next(result, [])) if self._is_streaming else result
        self.description = [Column(*column) for column in self.columns_with_types or ()]
        if self.description and not self._is_streaming:
            self.rowcount = len(rows)
        self._rows = iter(rows)

    def executemany(self, operation: str, seq_of_parameters: Any) -> None:
        self.rowcount = self._run(operation, params=seq_of_parameters)

    def _run(self, operation: str, **arguments: Any) -> Any:
        if self._is_closed:
            raise DbApiInterfaceError("cursor already closed")
        self._rows, self.description = iter(()), []
        arguments |= self._options | {"external_tables": list(self._tables.values()) or None}
        if self._is_streaming:
            arguments["settings"] = {**(arguments["settings"] or {}), "max_block_size": self._buffer_rows}
        try:
            return (self._client.execute_iter if self._is_streaming else self._client.execute)(operation, **arguments)
        except Error as error:
            raise DbApiOperationalError(error) from error

    def fetchone(self) -> Any:
        return next(iter(self.fetchmany(1)), None)

    def fetchmany(self, size: int | None = None) -> list[Any]:
        if self._rows is None:
            raise DbApiProgrammingError("no results to fetch")
        size = self.arraysize if size is None else size
        return list(self._rows if size < 0 else islice(self._rows, size))

    def fetchall(self) -> list[Any]:
        return self.fetchmany(-1)

    def setinputsizes(self, sizes: Any) -> None:
        """DB-API lets this do nothing."""

    def setoutputsize(self, size: Any, column: Any = None) -> None:
        """DB-API lets this do nothing."""

    def set_stream_results(self, stream_results: bool, max_row_buffer: int) -> None:
        self._is_streaming, self._buffer_rows = stream_results, max_row_buffer

    def set_settings(self, settings: dict[str, Any] | None) -> None:
        self._options["settings"] = settings

    def set_types_check(self, types_check: bool) -> None:
        self._options["types_check"] = types_check

    def set_query_id(self, query_id: str | None) -> None:
        self._options["query_id"] = query_id

    def set_external_table(self, name: str, structure: Any, data: Any) -> None:
        self._tables[name] = {"name": name, "structure": structure, "data": data}


class _DbApiConnection:
    """Each cursor has a client, and so a session, of its own."""

    def __init__(self, make_client: Callable[[], Any]) -> None:
        self._make_client = make_client
        self.cursors: list[Any] = []
        self.is_closed = False

    def __enter__(self) -> _DbApiConnection:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def cursor(self, cursor_factory: Any = None) -> Any:
        if self.is_closed:
            raise DbApiInterfaceError("connection already closed")
        self.cursors.append((cursor_factory or _Cursor)(self._make_client(), self))
        return self.cursors[-1]

    def close(self) -> None:
        for cursor in list(self.cursors):
            cursor.close()
        self.is_closed = True

    def commit(self) -> None:
        """Each statement takes effect as it runs."""

    def rollback(self) -> None:
        """Each statement takes effect as it runs."""
