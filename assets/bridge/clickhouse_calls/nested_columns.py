"""Columns that hold other columns."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import Any

from .columns import _Column, _Nullable, _Options


def _write_offsets(sizes: Sequence[int], body: bytearray) -> None:
    body += struct.Struct(f"<{len(sizes)}Q").pack(*accumulate(sizes))


class _Array(_Column):
    accepted = (list, tuple)
    default = ()

    def __init__(self, options: _Options, element: _Column) -> None:
        super().__init__(options)
        self.element = element
        if isinstance(element, _Array):  # the driver looked only at the outermost of nested arrays
            element.options = options._replace(types_check=False, null_as_default=False)

    def read_prefix(self, source: Any) -> None:
        self.element.read_prefix(source)

    def read(self, source: Any, count: int) -> Any:
        offsets = [0, *source.read_array("Q", count)]
        elements = list(self.element.read(source, offsets[-1])) if offsets[-1] else []
        return [elements[start:end] for start, end in pairwise(offsets)]

    def write(self, values: Any, prefix: bytearray, body: bytearray) -> None:
        values = self.checked(values)
        _write_offsets(list(map(len, values)), body)
        self.element.write(list(chain.from_iterable(values)), prefix, body)


class _Tuple(_Column):
    accepted = (list, tuple)

    def __init__(self, options: _Options, names: list[str], elements: list[_Column]) -> None:
        super().__init__(options)
        self.names, self.elements = names, elements
        self.default = tuple(element.default for element in elements)

    def read_prefix(self, source: Any) -> None:
        for element in self.elements:
            element.read_prefix(source)

    def read(self, source: Any, count: int) -> Any:
        rows = zip(*[element.read(source, count) for element in self.elements])
        if self.options.tuples_as_dicts and self.names[0]:
            return [dict(zip(self.names, row)) for row in rows]
        return list(rows)

    def write(self, values: Any, prefix: bytearray, body: bytearray) -> None:
        parts = list(zip(*self.checked(values))) if values else [()] * len(self.elements)
        for at, element in enumerate(self.elements):
            element.write(parts[at], prefix, body)


class _Map(_Column):
    accepted = (dict,)
    default: Any = {}

    def __init__(self, options: _Options, key: _Column, value: _Column) -> None:
        super().__init__(options)
        self.key, self.value = key, value

    def read_prefix(self, source: Any) -> None:
        self.key.read_prefix(source)
        self.value.read_prefix(source)

    def read(self, source: Any, count: int) -> Any:
        offsets = [0, *source.read_array("Q", count)]
        total = offsets[-1]
        pairs = list(zip(self.key.read(source, total), self.value.read(source, total))) if total else []
        return [dict(pairs[start:end]) for start, end in pairwise(offsets)]

    def write(self, values: Any, prefix: bytearray, body: bytearray) -> None:
        sizes, keys, items = [], [], []
        for mapping in self.checked(values):
            sizes.append(len(mapping))
            keys += mapping.keys()
            items += mapping.values()
        _write_offsets(sizes, body)
        self.key.write(keys, prefix, body)
        self.value.write(items, prefix, body)


class _LowCardinality(_Column):
    """The distinct values, and then an index into them for each row. If NULL is allowed, it has index 0."""

    def __init__(self, options: _Options, inner: _Column) -> None:
        super().__init__(options)
        self.is_nullable = isinstance(inner, _Nullable)
        self.inner = inner.inner if isinstance(inner, _Nullable) else inner

    def read_prefix(self, source: Any) -> None:
        source.read_uint64()

    def read(self, source: Any, count: int) -> Any:
        distinct, indexes = self.read_parts(source)
        distinct = [None, *distinct[1:]] if self.is_nullable else list(distinct)
        return [distinct[at] for at in indexes]

    def read_parts(self, source: Any) -> tuple[Any, Any]:
        code = "BHIQ"[source.read_uint64() & 0xF]
        distinct = self.inner.read(source, source.read_uint64())
        return distinct, source.read_array(code, source.read_uint64())

    def write(self, values: Any, prefix: bytearray, body: bytearray) -> None:
        prefix += struct.pack("<Q", 1)
        if not values:
            return
        distinct = list(dict.fromkeys(chain([None], values) if self.is_nullable else values))
        code = self.write_head(len(distinct), body)
        (self.inner.write_with_gaps if self.is_nullable else self.inner.write)(distinct, prefix, body)
        indexes = map({value: at for at, value in enumerate(distinct)}.__getitem__, values)
        body += struct.pack("<Q", len(values)) + struct.Struct(f"<{len(values)}{code}").pack(*indexes)

    @staticmethod
    def write_head(distinct: int, body: bytearray) -> str:
        """Say that a new dictionary of that size follows, and return the type code of its indexes."""
        width = (distinct > 0xFF) + (distinct > 0xFFFF)
        body += struct.pack("<QQ", 0x600 | width, distinct)
        return "BHI"[width]
