"""Blocks of ClickHouse's Native format, to and from rows and columns."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from operator import itemgetter
from typing import Any, NamedTuple

from .column_types import _column, _fields, _type_parts
from .columns import _Column, _Options, _sized, _varint, _WrongType
from .errors import TypeMismatchError
from .numpy_columns import _frame_ready_column, _numpy_column

_Structure = Sequence[tuple[str, str]]  # the name and the type of each column


class _Block(NamedTuple):
    structure: _Structure
    columns: list[Any]


def _block_column(type_name: str, options: _Options) -> tuple[_Column, bool]:
    """The column for a type, and whether it works on NumPy arrays."""
    plain = _column(type_name, options)
    if options.for_frame and (quicker := _frame_ready_column(plain, type_name)):
        return quicker, False
    has_arrays = options.use_numpy and "SimpleAggregateFunction(" not in type_name and "Interval" not in type_name
    over_arrays = _numpy_column(plain, options) if has_arrays else None
    return over_arrays or plain, over_arrays is not None


def _read_block(source: Any, width: int, options: _Options) -> _Block:
    count = source.read_leb128()
    structure, columns = [], []
    for _ in range(width):
        structure.append((source.read_leb128_str(), source.read_leb128_str()))
        if count:
            column, _ = _block_column(structure[-1][1], options)
            column.read_prefix(source)
            columns.append(column.read(source, count))
    return _Block(structure, columns)


def _encoded_block(structure: _Structure, count: int, columns: Iterable[Any], options: _Options) -> bytearray:
    block = bytearray(_varint(len(structure)) + _varint(count))
    for (name, type_name), values in zip(structure, columns):
        block += _sized(name, type_name)
        if not count:
            continue
        column, takes_arrays = _block_column(type_name, options)
        prefix, start = bytearray(), len(block)
        try:
            column.write(list(values) if options.use_numpy and not takes_arrays else values, prefix, block)
        except _WrongType as error:
            value = error.args[0]
            problem = f'Expected {type_name} got {type(value)}: {value} for column "{name}".'
            raise TypeMismatchError(f"Type mismatch in VALUES section. {problem}") from None
        except (struct.error, OverflowError) as error:
            problem = f"Repeat query with types_check=True for detailed info. Column {name}: {error}"
            raise TypeMismatchError(f"Type mismatch in VALUES section. {problem}") from None
        block[start:start] = prefix
    return block


def _encoded_rows(structure: _Structure, rows: Sequence[Any], options: _Options) -> bytearray:
    """The first row decides between dicts and sequences. Spare keys, and spare values in later rows, are ignored."""
    if options.types_check and rows:
        _check_row_types(rows[:1], (dict, list, tuple), "dict, list or tuple")
    if rows and isinstance(rows[0], dict):
        try:
            columns: Iterable[Any] = _named_columns(structure, rows, options.types_check)
        except (KeyError, TypeError):
            for row in rows:  # to report the first row at fault, as the driver did
                _named_columns(structure, [row], options.types_check)
            raise
    else:
        if rows and len(rows[0]) != len(structure):
            raise ValueError(f"Expected {len(structure)} columns, got {len(rows[0])}")
        if options.types_check:
            _check_row_types(rows, (list, tuple), "list or tuple")
        columns = _numbered_columns(len(structure), rows)
    return _encoded_block(structure, len(rows), columns, options)


def _check_row_types(rows: Iterable[Any], accepted: tuple[type, ...], wording: str) -> None:
    for row in rows:
        if not isinstance(row, accepted):
            raise TypeError(f"Unsupported row type: {type(row)}. {wording} is expected.")


def _named_columns(structure: _Structure, rows: Sequence[Any], types_check: bool) -> list[list[Any]]:
    if types_check:
        _check_row_types(rows, (dict,), "dict")
    columns = []
    for name, type_name in structure:
        values = list(map(itemgetter(name), rows))
        if type_name.startswith("Nested"):
            fields = _fields(_type_parts(type_name)[1])
            values = [list(zip(*_named_columns(fields, value, types_check))) or value for value in values]
        columns.append(values)
    return columns


def _numbered_columns(width: int, rows: Sequence[Any]) -> Iterator[list[Any]]:
    for at in range(width):
        try:
            yield [row[at] for row in rows]
        except IndexError:
            raise ValueError("Different rows length") from None


def _insert_blocks(
    structure: _Structure, data: Any, columnar: bool, size: int, options: _Options
) -> Iterator[tuple[int, bytearray]]:
    """Each block with its number of rows. They are cut where the driver cut them, since deduplication goes by block."""
    if not columnar:
        if options.use_numpy:
            raise ValueError("NumPy inserts is only allowed with columnar=True")
        remaining = iter(data)
        while rows := list(islice(remaining, size)):
            count, block = len(rows), _encoded_rows(structure, rows, options)
            del rows  # or two blocks of a generator's rows would be held at once
            yield count, block
        return
    pieces = [_array_pieces(column, size) if options.use_numpy else _list_pieces(column, size) for column in data]
    if iter(data) is data:  # the driver used up a generator of columns while it checked them, and stored nothing
        return
    for columns in zip_longest(*pieces, fillvalue=()):
        if not any(map(len, columns)):
            return
        if len(columns) != len(structure):
            raise ValueError(f"Expected {len(structure)} columns, got {len(columns)}")
        for column in columns:
            if len(column) != len(columns[0]):
                raise ValueError(f"Expected {len(columns[0])} rows, got {len(column)}")
        yield len(columns[0]), _encoded_block(structure, len(columns[0]), columns, options)


def _list_pieces(column: Any, size: int) -> Iterable[Any]:
    if not isinstance(column, (list, tuple)):
        raise TypeError(f"Unsupported column type: {type(column)}. list or tuple is expected.")
    return [column] if len(column) <= size else (column[at : at + size] for at in range(0, len(column), size))


def _array_pieces(column: Any, size: int) -> Iterable[Any]:
    import numpy
    import pandas

    if not isinstance(column, (numpy.ndarray, pandas.DatetimeIndex, pandas.api.extensions.ExtensionArray)):
        raise TypeError(f"Unsupported column type: {type(column)}. ndarray/DatetimeIndex/ExtensionArray is expected.")
    return numpy.array_split(column, len(column) // size) if len(column) > size else [column]
