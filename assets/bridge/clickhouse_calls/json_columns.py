"""The JSON type. Each path is a column of its own, whose rows may differ in type."""

from __future__ import annotations

import json
import struct
from collections.abc import Callable, Iterator
from typing import Any

from .columns import _buffer_over, _Column, _Options, _sized, _varint

_SHARED_VARIANT = "SharedVariant"
_ABSENT = 255


class _Json(_Column):
    accepted = (dict, str)
    default: Any = {}

    def __init__(self, options: _Options, make_column: Callable[[str, _Options], _Column]) -> None:
        super().__init__(options)
        self._make_column = make_column
        self.paths: dict[str, list[_Column | None]] = {}

    def column_of(self, type_name: str) -> _Column:
        is_checked = self.options.types_check and "(" in type_name  # the driver checked only what was in a list
        options = self.options._replace(types_check=is_checked, json_depth=self.options.json_depth + 1)
        return self._make_column(type_name, options)

    def read_prefix(self, source: Any) -> None:
        self.paths = {path: [] for path in self._read_names(source)}
        for variants in self.paths.values():
            names = sorted([*self._read_names(source), _SHARED_VARIANT])
            source.read_uint64()
            variants += [None if name == _SHARED_VARIANT else self.column_of(name) for name in names]
            for variant in filter(None, variants):
                variant.read_prefix(source)

    @staticmethod
    def _read_names(source: Any) -> list[str]:
        if source.read_uint64() != 2:  # the older layout has a limit first
            source.read_leb128()
        return [source.read_leb128_str() for _ in range(source.read_leb128())]

    def read(self, source: Any, count: int) -> Any:
        rows: list[dict[str, Any]] = [{} for _ in range(count)]
        for path, variants in self.paths.items():
            kinds = source.read_bytes(count)
            for kind, variant in enumerate(variants):
                if holders := [row for row, found in zip(rows, kinds) if found == kind]:
                    values = (variant.read if variant else self._read_packed)(source, len(holders))
                    for row, value in zip(holders, values):
                        row[path] = value
        # The paths beyond the column's limit share one map.
        offsets = [0, *source.read_array("Q", count)]
        shared = list(zip(source.read_str_col(offsets[-1], "utf-8"), self._read_packed(source, offsets[-1])))
        return [_json_tree({**row, **dict(shared[start:end])}) for row, start, end in zip(rows, offsets, offsets[1:])]

    def _read_packed(self, source: Any, count: int) -> list[Any]:
        buffers = (_buffer_over(iter([raw])) for raw in source.read_str_col(count, None))
        return [self._packed_reader(buffer)(buffer) for buffer in buffers]

    def _packed_reader(self, source: Any) -> Callable[[Any], Any]:
        """Read a type in ClickHouse's binary encoding, and return what reads one value of it."""
        tag = source.read_byte()
        if tag == 0x00:
            return lambda _: None
        if tag == 0x1E:
            element = self._packed_reader(source)
            return lambda data: [element(data) for _ in range(data.read_leb128())]
        if tag == 0x1F:
            elements = [self._packed_reader(source) for _ in range(source.read_leb128())]
            return lambda data: tuple(element(data) for element in elements)
        if tag == 0x23:
            inner = self._packed_reader(source)
            return lambda data: None if data.read_byte() else inner(data)
        if tag == 0x30:
            source.read_byte(), source.read_leb128(), source.read_bytes(4)  # limits, and three empty lists
            return lambda data: _json_tree(
                {data.read_leb128_str(): self._packed_reader(data)(data) for _ in range(data.read_leb128())}
            )
        # The driver left packed dates and times as numbers.
        names = {0x04: "UInt64", 0x0A: "Int64", 0x0E: "Float64", 0x0F: "UInt16", 0x11: "UInt32", 0x13: "Int64"}
        names |= {0x15: "String", 0x2D: "Bool"}
        if tag not in names:
            raise NotImplementedError(f"cannot read a value of type {tag:#x} from a JSON column")
        if tag == 0x13:
            source.read_byte()
        column = self.column_of(names[tag])
        return lambda data: column.read(data, 1)[0]

    def write(self, values: Any, prefix: bytearray, body: bytearray) -> None:
        """Types are given, so that the server infers none: a string that looks like a date stays a string."""
        objects = [json.loads(value) if isinstance(value, str) else value for value in values]
        rows = [dict(_json_leaves({} if value is None else value)) for value in objects]
        self.checked(values)
        paths = sorted({path for row in rows for path in row})
        prefix += struct.pack("<Q", 2) + _varint(len(paths)) + _sized(*paths)
        for path in paths:
            typed = [_json_typed(row[path], self.options.json_depth) if path in row else ("", None) for row in rows]
            names = sorted({name for name, _ in typed if name})
            prefix += struct.pack("<Q", 2) + _varint(len(names)) + _sized(*names) + struct.pack("<Q", 0)
            kinds = sorted([*names, _SHARED_VARIANT])
            body += bytes(kinds.index(name) if name else _ABSENT for name, _ in typed)
            for name in names:
                self.column_of(name).write([value for found, value in typed if found == name], prefix, body)
        body += bytes(8 * len(rows))


def _json_tree(leaves: dict[str, Any]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for path in sorted(leaves, key=lambda path: "." in path):
        *parents, name = path.split(".")
        node = tree
        for parent in parents:
            node = node.setdefault(parent, {})
        if leaves[path] is not None:
            node[name] = _json_listed(leaves[path])[0]
    return tree


def _json_listed(value: Any) -> tuple[Any, bool]:
    """A tuple with an object anywhere in it reads as a list. Also says whether there is one."""
    if not isinstance(value, (list, tuple)):
        return value, isinstance(value, dict)
    items = [_json_listed(item) for item in value]
    has_object = any(found for _, found in items)
    return (list if has_object else type(value))(item for item, _ in items), has_object


def _json_leaves(node: Any, above: str = "") -> Iterator[tuple[str, Any]]:
    for name in node:
        if isinstance(node[name], dict):
            yield from _json_leaves(node[name], f"{above}{name}.")
        elif node[name] is not None:
            yield f"{above}{name}", node[name]


def _json_typed(value: Any, depth: int) -> tuple[str, Any]:
    """The type that the driver gave a value, and the value as it was stored."""
    for kind, name in (bool, "Bool"), (int, "Int64"), (float, "Float64"), (str, "String"), (type(None), "String"):
        if isinstance(value, kind):
            return name, value
    if isinstance(value, dict):
        return f"JSON(max_dynamic_types={16 >> depth}, max_dynamic_paths={256 >> 2 * depth})", value
    if not isinstance(value, list):
        raise TypeError(f"a JSON column cannot hold {type(value).__name__}")
    kinds = set(map(type, value))
    if kinds & {dict, list}:
        names, items = zip(*[_json_typed(item, depth) for item in value])
        if len(set(names)) == 1:
            return f"Array({names[0]})", items
        nullable = (name if "(" in name else f"Nullable({name})" for name in names)
        return f"Tuple({', '.join(nullable)})", items if any("JSON" in name for name in names) else value
    if str in kinds or {float, bool} <= kinds or not kinds & {float, int, bool}:
        texts = [item if item is None else str(item).lower() if type(item) is bool else str(item) for item in value]
        return "Array(Nullable(String))", texts
    if float in kinds:
        return "Array(Nullable(Float64))", [float(0 if item is None else item) for item in value]
    if int in kinds:
        return "Array(Nullable(Int64))", [int(0 if item is None else item) for item in value]
    return "Array(Nullable(Bool))", [bool(item) for item in value if item is not None]
