"""What all columns of ClickHouse's Native format have in common, and the Nullable wrapper."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator, Sequence
from datetime import timezone
from functools import cache
from itertools import compress
from types import SimpleNamespace
from typing import Any, NamedTuple


class _Options(NamedTuple):
    """All that decides how values are read and written."""

    server_zone: str
    types_check: bool = False
    use_client_time_zone: bool = False
    strings_encoding: str | None = "utf-8"  # None keeps bytes
    null_as_default: bool = False
    tuples_as_dicts: bool = False
    use_numpy: bool = False
    for_frame: bool = False  # the values go straight into a DataFrame
    json_depth: int = 0  # of objects within arrays


# Values are converted so many at a time, and so stay in the processor's cache from one pass to the next.
_BATCH = 4096


class _WrongType(Exception):
    """Holds a value that `types_check` refuses."""


class _Memo(dict):
    """Works out each value once. A lookup is several times quicker than a call of a cached function."""

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self._compute = compute

    def __missing__(self, key: Any) -> Any:
        value = self[key] = self._compute(key)
        return value


class _Column:
    """A column is a prefix and then a body. `source` is clickhouse-connect's response buffer."""

    accepted: tuple[type, ...] = (object,)  # under types_check
    default: Any = 0  # replaces None under input_format_null_as_default

    def __init__(self, options: _Options) -> None:
        self.options = options

    def read_prefix(self, source: Any) -> None:
        pass

    def read(self, source: Any, count: int) -> Any:
        raise NotImplementedError

    def read_with_gaps(self, source: Any, is_null: bytes) -> list[Any]:
        values = list(self.read(source, len(is_null)))
        if 1 in is_null:
            for at in compress(range(len(is_null)), is_null):
                values[at] = None
        return values

    def write(self, values: Any, prefix: bytearray, body: bytearray) -> None:
        raise NotImplementedError

    def write_with_gaps(self, values: Sequence[Any], prefix: bytearray, body: bytearray) -> None:
        self.write([self.default if value is None else value for value in values], prefix, body)

    def is_valid(self, value: Any) -> bool:
        return isinstance(value, self.accepted)

    def checked(self, values: Sequence[Any]) -> Sequence[Any]:
        if self.options.types_check:
            for value in values:
                if value is not None and not self.is_valid(value):
                    raise _WrongType(value)
        if self.options.null_as_default:
            return [self.default if value is None else value for value in values]
        return values


class _Scalar(_Column):
    """Each value is converted to its stored form, which is a number unless `pack` and `read` say otherwise."""

    code = ""  # for struct and array
    zero: Any = 0  # stored under a NULL

    def read(self, source: Any, count: int) -> Any:
        return source.read_array(self.code, count)

    def convert(self, values: Sequence[Any]) -> Sequence[Any]:
        return values

    def pack(self, stored: Sequence[Any], body: bytearray) -> None:
        body += struct.Struct(f"<{len(stored)}{self.code}").pack(*stored)

    def write(self, values: Any, prefix: bytearray, body: bytearray) -> None:
        for start in range(0, len(values), _BATCH):
            self.pack(self.convert(self.checked(values[start : start + _BATCH])), body)

    def write_with_gaps(self, values: Sequence[Any], prefix: bytearray, body: bytearray) -> None:
        zero = self.zero
        for start in range(0, len(values), _BATCH):
            batch = values[start : start + _BATCH]
            stored = iter(self.convert(self.checked([value for value in batch if value is not None])))
            self.pack([zero if value is None else next(stored) for value in batch], body)


class _Nullable(_Column):
    def __init__(self, options: _Options, inner: _Column) -> None:
        super().__init__(options)
        self.inner = inner
        self.default = inner.default

    def read_prefix(self, source: Any) -> None:
        self.inner.read_prefix(source)

    def read(self, source: Any, count: int) -> Any:
        return self.inner.read_with_gaps(source, source.read_bytes(count))

    def write(self, values: Any, prefix: bytearray, body: bytearray) -> None:
        is_null = bytes([value is None for value in values])
        body += is_null
        (self.inner.write_with_gaps if 1 in is_null else self.inner.write)(values, prefix, body)


def _types_of(values: Sequence[Any]) -> set[type]:
    return set(map(type, values))


def _read_by_library(type_name: str, source: Any, count: int) -> Any:
    """For the types whose values clickhouse-connect builds in C, and builds as the driver did."""
    from clickhouse_connect.datatypes.registry import get_from_name

    return get_from_name(type_name).read_column(source, count, _library_context())


@cache
def _library_context() -> Any:
    """Gives naive times in UTC, whatever the worker's zone and the formats that were set for the process."""
    from clickhouse_connect.driver.query import QueryContext

    return QueryContext(query_formats={"*": "native"}, query_tz=timezone.utc, tz_mode="naive_utc")


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def _sized(*texts: str) -> bytes:
    return b"".join(_varint(len(raw)) + raw for raw in map(str.encode, texts))


def _buffer_over(chunks: Iterator[bytes]) -> Any:
    from clickhouse_connect.driver.ctypes import RespBuffCls

    return RespBuffCls(SimpleNamespace(gen=chunks, close=lambda: None))
