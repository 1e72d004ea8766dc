"""Columns as NumPy arrays, for the setting `use_numpy` and for DataFrames."""

from __future__ import annotations

import struct
from typing import Any

from .clocks import _DAY, _Clock, _clock
from .columns import _BATCH, _Column, _Nullable, _Options, _Scalar
from .nested_columns import _LowCardinality, _Tuple
from .number_columns import _Bool, _Float, _Integer
from .text_columns import _FixedString, _String
from .time_columns import _Date, _DateTime
from .zones import _EPOCH


class _NumpyColumn(_Column):
    """Numbers, which are cast without a check. A missing value is 0, except among floats."""

    def __init__(self, plain: Any) -> None:
        super().__init__(plain.options)
        self.plain = plain

    def read(self, source: Any, count: int) -> Any:
        import numpy

        dtype = numpy.dtype(self.plain.code.replace("q", "i8").replace("Q", "u8"))
        return numpy.frombuffer(source.read_bytes(count * dtype.itemsize), dtype)

    def missing(self, values: Any) -> Any:
        import numpy
        import pandas

        if not isinstance(self.plain, _Float):
            return numpy.asarray(pandas.isnull(values))
        has_objects = values.dtype.kind == "O"
        return numpy.array([value is None for value in values], bool) if has_objects else numpy.zeros(len(values), bool)

    def filler(self) -> Any:
        return self.plain.default

    def write(self, values: Any, prefix: bytearray, body: bytearray) -> None:
        import numpy

        if isinstance(values, numpy.ndarray) and not isinstance(self.plain, _Float):
            if (missing := self.missing(values)).any():
                values = values.copy()
                numpy.place(values, missing, self.filler())
        self.pack(values, body)

    def pack(self, values: Any, body: bytearray) -> None:
        import numpy

        body += numpy.ascontiguousarray(values.astype(self.plain.code)).data


class _NumpyString(_NumpyColumn):
    def read(self, source: Any, count: int) -> Any:
        import numpy

        return numpy.array(self.plain.read(source, count))

    def pack(self, values: Any, body: bytearray) -> None:
        import numpy

        texts = numpy.asarray(values) if values.dtype == "string" else values  # pandas' own tolist is slow
        for start in range(0, len(texts), _BATCH):
            self.plain.pack(texts[start : start + _BATCH].tolist(), body)


class _NumpyDate(_NumpyColumn):
    def read(self, source: Any, count: int) -> Any:
        return super().read(source, count).astype("datetime64[D]")

    def filler(self) -> Any:
        import numpy

        return numpy.datetime64(0, "Y")

    def pack(self, values: Any, body: bytearray) -> None:
        super().pack(values.astype("datetime64[D]"), body)


class _NumpyDateTime(_NumpyDate):
    """Arrays have no zone: a column that names one is read in UTC, and any other in the server's zone."""

    def __init__(self, plain: _DateTime) -> None:
        super().__init__(plain)
        self.unit, self.per_second = ("datetime64[s]", 1) if plain.code == "I" else ("datetime64[ns]", 10**9)
        self.clock = _clock(plain.zone_name)

    def read(self, source: Any, count: int) -> Any:
        ticks = _NumpyColumn.read(self, source, count).astype("int64") * (self.per_second // 10**self.plain.scale)
        if not (self.plain.clock.aware or self.clock.is_utc):
            ticks += _zone_offsets(self.clock, ticks // self.per_second, are_local=False)[0] * self.per_second
        return ticks.view(self.unit)

    def pack(self, values: Any, body: bytearray) -> None:
        # Text goes whole, since pandas takes its format from the first value.
        size = 16 * _BATCH if values.dtype.kind == "M" else len(values) + 1
        for start in range(0, len(values), size):
            self._pack_batch(values[start : start + size], body)

    def _pack_batch(self, values: Any, body: bytearray) -> None:
        import numpy
        import pandas

        if not (isinstance(values, numpy.ndarray) and values.dtype.kind in "iu"):
            is_index = isinstance(values, pandas.DatetimeIndex)
            moments = values if is_index else pandas.to_datetime(values, cache=values.dtype.kind != "M")
            utc = moments.tz_convert(None).to_numpy() if is_index or moments.tz else self._in_utc(moments)
            values = _in_unit(utc, self.unit)
            if self.plain.code == "q":
                values = numpy.where(numpy.isnat(utc), 0, values // 10 ** (9 - self.plain.scale))
        _NumpyColumn.pack(self, values, body)

    def _in_utc(self, moments: Any) -> Any:
        local = moments.to_numpy()
        if self.clock.is_utc:
            return local
        offsets, unclear = _zone_offsets(self.clock, _in_unit(local, "datetime64[s]"), are_local=True)
        if len(unclear):
            moments[unclear].tz_localize(self.plain.zone_name)  # for pandas' own error, as the driver gave it
            raise ValueError(f"{moments[unclear[0]]} comes twice, or never, in {self.plain.zone_name}")
        return local - offsets.view("timedelta64[s]")


def _in_unit(moments: Any, unit: str) -> Any:
    return moments.astype(unit, copy=False).view("int64")


class _FrameDateTime(_NumpyDateTime):
    """Gives at once the array that pandas would make of naive datetimes."""

    def read(self, source: Any, count: int) -> Any:
        import pandas

        self.clock = self.plain.clock
        return super().read(source, count).astype(pandas.Series([_EPOCH]).dtype)


class _Texts(list):
    """Strings on their way to a DataFrame, which `use_numpy` would have put in an array."""


class _FrameString(_NumpyColumn):
    def read(self, source: Any, count: int) -> Any:
        return _Texts(self.plain.read(source, count))


def _frame_ready_column(plain: Any, type_name: str) -> _Column | None:
    """A shorter way into a DataFrame, for the two types that gain most from one."""
    if plain.options.use_numpy:
        return _FrameString(plain) if type_name == "String" else None
    return _FrameDateTime(plain) if type_name == "DateTime" else None


def _zone_offsets(clock: _Clock, seconds: Any, are_local: bool) -> tuple[Any, Any]:
    """The zone's offset at each time, and the places of the local times that have two offsets, or none."""
    import numpy
    import pandas

    day_of, days = pandas.factorize(seconds // _DAY, size_hint=512)
    changes = numpy.array([clock.changes[day] for day in days.tolist()], "int64").reshape(-1, 3)
    offsets = changes[:, 1].take(day_of)
    near = numpy.flatnonzero((changes[:, 1] != changes[:, 2]).take(day_of))
    change, before, after = changes[day_of[near]].T
    is_before, is_after = seconds[near] - before * are_local < change, seconds[near] - after * are_local >= change
    offsets[near] = numpy.where(is_before, before, after)
    return offsets, near[is_before == is_after]


class _NumpyNullable(_NumpyColumn):
    def read(self, source: Any, count: int) -> Any:
        import numpy

        is_null = numpy.frombuffer(source.read_bytes(count), bool)
        values = self.plain.read(source, count).astype(object)
        values[is_null] = None
        return values

    def write(self, values: Any, prefix: bytearray, body: bytearray) -> None:
        body += self.plain.missing(values).tobytes()
        self.plain.write(values, prefix, body)


class _NumpyTuple(_Tuple):
    def read(self, source: Any, count: int) -> Any:
        import numpy

        parts = [element.read(source, count) for element in self.elements]
        rows = numpy.empty(count, [(f"f{at}", part.dtype) for at, part in enumerate(parts)])
        for at, part in enumerate(parts):
            rows[f"f{at}"] = part
        return rows

    def write(self, values: Any, prefix: bytearray, body: bytearray) -> None:
        for at, element in enumerate(self.elements):
            element.write(values[values.dtype.names[at]], prefix, body)


class _NumpyCategories(_LowCardinality):
    inner: Any

    def read(self, source: Any, count: int) -> Any:
        import numpy
        import pandas

        distinct, indexes = self.read_parts(source)
        skipped = int(self.is_nullable)
        return pandas.Categorical.from_codes(numpy.asarray(indexes, "int64") - skipped, distinct[skipped:])

    def write(self, values: Any, prefix: bytearray, body: bytearray) -> None:
        import numpy
        import pandas

        prefix += struct.pack("<Q", 1)
        if not len(values):
            return
        if isinstance(values, numpy.ndarray) and not self.is_nullable:
            values = numpy.where(pandas.isnull(values), self.inner.filler(), values)
        categorical = pandas.Categorical(values)
        distinct = categorical.categories.insert(0, self.inner.filler()) if self.is_nullable else categorical.categories
        code = self.write_head(len(distinct), body)
        self.inner.write(distinct.to_numpy(values.dtype), prefix, body)
        indexes = categorical.codes.astype("int64") + self.is_nullable
        body += struct.pack("<Q", len(values)) + indexes.astype(code).tobytes()


def _numpy_column(plain: _Column, options: _Options) -> _Column | None:
    """The column's counterpart over arrays, for the types where the driver had one."""
    if isinstance(plain, _Tuple):
        elements = [_numpy_column(element, options) for element in plain.elements]
        return _NumpyTuple(options, plain.names, list(filter(None, elements))) if all(elements) else None
    if isinstance(plain, (_Nullable, _LowCardinality)):
        if (inner := _numpy_column(plain.inner, options)) is None:
            return None
        if isinstance(plain, _Nullable):
            return _NumpyNullable(inner)
        categories = _NumpyCategories(options, inner)
        categories.is_nullable = plain.is_nullable
        return categories
    if isinstance(plain, _DateTime):
        return _NumpyDateTime(plain)
    if type(plain) in (_String, _FixedString):
        return _NumpyString(plain)
    if isinstance(plain, _Date):
        return _NumpyDate(plain) if plain.code == "H" else None
    is_number = isinstance(plain, _Scalar) and type(plain) in (_Integer, _Float, _Bool) and plain.code
    return _NumpyColumn(plain) if is_number else None
