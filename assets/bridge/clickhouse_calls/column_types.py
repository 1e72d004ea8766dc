"""From the name of a ClickHouse type to the column that reads and writes it."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import date
from functools import lru_cache

from .columns import _Column, _Nullable, _Options
from .errors import UnknownTypeError
from .json_columns import _Json
from .nested_columns import _Array, _LowCardinality, _Map, _Tuple
from .number_columns import _Bool, _Decimal, _Enum, _Float, _Integer, _Nothing
from .statements import _QUOTED, _split_at_commas, _unquoted
from .text_columns import _FixedString, _IPv4, _IPv6, _String, _Uuid
from .time_columns import _Date, _DateTime

_TYPE_ALIASES = {
    "Point": "Tuple(Float64, Float64)",
    "Ring": "Array(Point)",
    "Polygon": "Array(Ring)",
    "MultiPolygon": "Array(Polygon)",
}


@lru_cache(maxsize=1024)
def _type_parts(type_name: str) -> tuple[str, list[str]]:
    base, _, arguments = _TYPE_ALIASES.get(type_name, type_name).partition("(")
    return base, _split_at_commas(arguments[:-1])


def _fields(arguments: list[str]) -> list[tuple[str, str]]:
    """The name, which may be empty, and the type of each element of a Tuple or Nested."""
    matches = [(re.match(rf"({_QUOTED}|\w+)\s+", argument), argument) for argument in arguments]
    return [(named[1], argument[named.end() :]) if named else ("", argument) for named, argument in matches]


def _column(type_name: str, options: _Options) -> _Column:
    def inner(name: str) -> _Column:
        return _column(name, options)

    def fields() -> _Tuple:
        named = _fields(arguments or [""])
        return _Tuple(options, [name for name, _ in named], [inner(kind) for _, kind in named])

    base, arguments = _type_parts(type_name)
    if integer := re.fullmatch(r"(U?)Int(8|16|32|64|128|256)", base):
        return _Integer(options, int(integer[2]), signed=not integer[1])
    if re.fullmatch("Interval(Year|Month|Week|Day|Hour|Minute|Second)", base):
        return _Integer(options, 64, signed=True)
    makers: dict[str, Callable[[], _Column]] = {
        "Float32": lambda: _Float(options, "f"),
        "Float64": lambda: _Float(options, "d"),
        "Bool": lambda: _Bool(options),
        "Nothing": lambda: _Nothing(options),
        "Decimal": lambda: _Decimal(options, *map(int, arguments)),
        "Enum8": lambda: _Enum(options, 8, arguments),
        "Enum16": lambda: _Enum(options, 16, arguments),
        "String": lambda: _String(options),
        "FixedString": lambda: _FixedString(options, int(arguments[0])),
        "UUID": lambda: _Uuid(options),
        "IPv4": lambda: _IPv4(options),
        "IPv6": lambda: _IPv6(options),
        "Date": lambda: _Date(options, "H", date(1970, 1, 1), date(2149, 6, 6)),
        "Date32": lambda: _Date(options, "i", date(1900, 1, 1), date(2299, 12, 31)),
        "DateTime": lambda: _DateTime(options, None, *map(_unquoted, arguments)),
        "DateTime64": lambda: _DateTime(options, int(arguments[0]), *map(_unquoted, arguments[1:])),
        "Nullable": lambda: _Nullable(options, inner(arguments[0])),
        "LowCardinality": lambda: _LowCardinality(options, inner(arguments[0])),
        "SimpleAggregateFunction": lambda: inner(arguments[1]),
        "Array": lambda: _Array(options, inner(arguments[0])),
        "Map": lambda: _Map(options, *map(inner, arguments)),
        "Tuple": fields,
        "Nested": lambda: _Array(options, fields()),
        "JSON": lambda: _Json(options, _column),
    }
    # The driver could not read JSON paths that have a declared type.
    has_typed_paths = base == "JSON" and not all(re.match(r"max_dynamic_\w+=|SKIP ", one) for one in arguments)
    if base not in makers or has_typed_paths:
        raise UnknownTypeError(f"Unknown type {type_name}")
    return makers[base]()
