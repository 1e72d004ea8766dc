"""The client that `get_conn()` returns."""

from __future__ import annotations

import json
import re
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from time import monotonic
from types import GeneratorType, SimpleNamespace
from typing import Any

from .blocks import _Block, _Structure
from .errors import PartiallyConsumedQueryError, ServerException, UnexpectedPacketFromServerError
from .executions import _Execution
from .frames import _frame_column
from .inserts import _insert_structure, _send_rows
from .results import _joined, _rows_of
from .servers import _Target
from .sessions import _Session
from .settings import _CLIENT_SETTINGS
from .statements import _READING_WORDS, _waiting_insert
from .streams import _ReadAhead
from .structures import _empty_structure


class Client:
    """Takes the calls of clickhouse-driver's client, and makes them over the connection of a provider hook.

    It connects at its first statement. After an error or `disconnect`, SET and temporary tables are gone.
    """

    def __init__(self, hook: Any, *, settings: dict[str, Any] | None = None) -> None:
        self._target = _Target(hook)
        self._start({**self._target.settings, **(settings or {})})

    def _start(self, settings: dict[str, Any]) -> None:
        self.client_settings = {name: settings.pop(name, default) for name, default in _CLIENT_SETTINGS.items()}
        self.settings = settings
        # The driver settled this once. With `use_numpy` given to a call only, columns were tuples of NumPy scalars.
        self._keeps_arrays = bool(self.client_settings["use_numpy"])
        self.last_query: Any = None
        self._session: _Session | None = None
        self._execution: _Execution | None = None
        self._stream: _ReadAhead | None = None

    def _new_session(self) -> _Session:
        return _Session(self._target.server(), self._target.database, self._target.settings.get("role"))

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *error: object) -> None:
        self.disconnect()

    def __getattr__(self, name: str) -> Any:
        offered = "execute, execute_iter, query_dataframe, insert_dataframe and disconnect"
        raise AttributeError(f"the ClickHouse client has no {name!r} over HTTP; it has {offered}")

    def disconnect(self) -> None:
        """Stop the statement that is running, if any, and end the session."""
        execution, stream = self._execution, self._stream
        self._execution = self._stream = self.last_query = None
        if execution:
            _stop(execution, stream)
        if self._session:
            self._session.close()

    def execute(
        self,
        query: str,
        params: Any = None,
        with_column_types: bool = False,
        external_tables: Any = None,
        query_id: str | None = None,
        settings: dict[str, Any] | None = None,
        types_check: bool = False,
        columnar: bool = False,
    ) -> Any:
        """Return the rows of a query. If `params` is a list, a tuple or a generator, insert it and return the count."""
        with self._executing(query, settings, query_id, types_check) as execution:
            if isinstance(params, (list, tuple, GeneratorType)):
                return _insert(execution, lambda _: params, columnar)
            data: list[Any] = []
            structure: _Structure = []
            for block in _run(execution, params, external_tables):
                structure = block.structure
                data.extend([block.columns] if columnar else _rows_of(block, execution.options.use_numpy))
            if columnar:
                data = [_joined(pieces, self._keeps_arrays) for pieces in zip(*data)]
            return (data, structure or _empty_structure(execution)) if with_column_types else data

    def execute_iter(
        self,
        query: str,
        params: Any = None,
        with_column_types: bool = False,
        external_tables: Any = None,
        query_id: str | None = None,
        settings: dict[str, Any] | None = None,
        types_check: bool = False,
        chunk_size: int = 1,
    ) -> Iterator[Any]:
        """Start a query, and yield its rows as they arrive: singly, or in lists of `chunk_size`."""
        with self._disconnecting_on_error():
            execution = self._begin(query, settings, query_id, types_check)
            execution.prepare(params, external_tables)
            self._stream = stream = _ReadAhead(execution.send)
        rows = (row for batch in self._streamed(execution, stream, with_column_types) for row in batch)
        weakref.finalize(rows, _stop, execution, stream)
        return (chunk for chunk in iter(lambda: list(islice(rows, chunk_size)), [])) if chunk_size > 1 else rows

    def _streamed(self, execution: _Execution, stream: _ReadAhead, with_column_types: bool) -> Iterator[Any]:
        with self._disconnecting_on_error(execution):
            blocks = execution.blocks(stream.reply.result(), stream.chunks())
            for block in blocks:
                if with_column_types:
                    with_column_types = False
                    yield [block.structure]
                yield _rows_of(block, execution.options.use_numpy)
                block.columns.clear()  # before the next is read
            if with_column_types and (structure := _empty_structure(execution)):
                yield [structure]
        if self._execution is execution:
            self._execution = self._stream = None

    def query_dataframe(
        self,
        query: str,
        params: Any = None,
        external_tables: Any = None,
        query_id: str | None = None,
        settings: dict[str, Any] | None = None,
        replace_nonwords: bool = True,
    ) -> Any:
        """Return a query's result as a pandas DataFrame."""
        import pandas

        with self._executing(query, settings, query_id) as execution:
            keeps_arrays = self._keeps_arrays or not execution.options.use_numpy
            execution.options = execution.options._replace(for_frame=keeps_arrays)
            blocks = list(_run(execution, params, external_tables))
            structure = blocks[0].structure if blocks else _empty_structure(execution)
        names = [re.sub(r"\W", "_", name) if replace_nonwords else name for name, _ in structure]
        columns = [_frame_column(pieces, keeps_arrays) for pieces in zip(*[block.columns for block in blocks])]
        return pandas.DataFrame(dict(zip(names, columns)), columns=names)

    def insert_dataframe(
        self,
        query: str,
        dataframe: Any,
        external_tables: Any = None,
        query_id: str | None = None,
        settings: dict[str, Any] | None = None,
    ) -> int:
        """Insert the columns that the statement names, and return the number of rows. Needs the setting `use_numpy`."""

        def columns(structure: _Structure) -> list[Any]:
            if missing := [name for name, _ in structure if name not in dataframe.columns]:
                raise ValueError(f"DataFrame missing required columns: {missing}")
            return [dataframe[name].values for name, _ in structure]

        with self._executing(query, settings, query_id) as execution:
            return _insert(execution, columns, columnar=True)

    def _begin(self, query: str, settings: Any, query_id: str | None, types_check: bool) -> _Execution:
        if self._execution:
            raise PartiallyConsumedQueryError()
        self._session = self._session or self._new_session()
        settings = {**self.client_settings, **self.settings, **dict(settings or {})}
        self._execution = _Execution(self._session, query, settings, query_id, types_check)
        return self._execution

    @contextmanager
    def _executing(
        self, query: str, settings: Any, query_id: str | None, types_check: bool = False
    ) -> Iterator[_Execution]:
        started = monotonic()
        with self._disconnecting_on_error():
            execution = self._begin(query, settings, query_id, types_check)
            yield execution
        self._execution = None
        self.last_query = _LastQuery(monotonic() - started, execution.summary)

    @contextmanager
    def _disconnecting_on_error(self, only_during: _Execution | None = None) -> Iterator[None]:
        """Airflow ends a task that times out or is killed with an exception, so this also stops its statement."""
        try:
            yield
        except GeneratorExit:
            raise
        except BaseException as error:
            if only_during in (None, self._execution):
                if self._execution and isinstance(error, ServerException):
                    self._execution.is_running = False  # and its id may be that of another's statement
                self.disconnect()
            raise


class _LastQuery:
    def __init__(self, elapsed: float, summary: str | None) -> None:
        self.elapsed = elapsed
        self._summary = summary

    @property
    def progress(self) -> Any:
        if self._summary is None:
            raise NotImplementedError("over HTTP, progress is known only for a statement that returns no result")
        counts = json.loads(self._summary)
        names = {"rows": "read_rows", "bytes": "read_bytes", "total_rows": "total_rows_to_read"}
        names |= {name: name for name in ("written_rows", "written_bytes", "elapsed_ns")}
        return SimpleNamespace(**{name: int(counts.get(key, 0)) for name, key in names.items()})


def _stop(execution: _Execution, stream: _ReadAhead | None) -> None:
    if stream:
        stream.stop()
    if execution.is_running and not (stream and stream.is_over):
        execution.is_running = False
        # A retry must not run beside a write, nor meet a statement with its own id.
        wait = execution.first_word not in _READING_WORDS or execution.has_callers_id
        execution.session.kill(execution.query_id, wait)


def _run(execution: _Execution, params: Any, external_tables: Any) -> Iterator[_Block]:
    execution.prepare(params, external_tables)
    reply = execution.send()
    try:
        yield from execution.blocks(reply, reply.chunks())
    finally:
        reply.close()


def _insert(execution: _Execution, data_for: Callable[[_Structure], Any], columnar: bool) -> int:
    insert = _waiting_insert(execution.sql)
    if insert is None:
        # The driver found this out only after the server had run the statement.
        for _ in _run(execution, None, None):
            pass
        raise UnexpectedPacketFromServerError("Rows were given for a statement that is not INSERT ... VALUES")
    structure = _insert_structure(execution, insert)
    return _send_rows(execution, insert, structure, data_for(structure), columnar)
