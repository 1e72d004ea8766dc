"""Columns as NumPy arrays, for the setting `use_numpy` and for DataFrames."""

from __future__ import annotations

import struct
from typing import Any
from zoneinfo import ZoneInfo

from .columns import _Column, _Nullable, _Options, _Scalar
from .nested_columns import _LowCardinality, _Tuple
from .number_columns import _Bool, _Float, _Integer
from .text_columns import _FixedString, _String
from .time_columns import _DAY, _Clock, _clock, _Date, _DateTime
from .zones import _worker_zone_name, _ZoneOffset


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
        has_objects = values.dtype == object
        return numpy.array([value is None for value in values], bool) if has_objects else numpy.zeros(len(values), bool)

    def filler(self) -> Any:
        return self.plain.default

    def write(self, values: Any, prefix: bytearray, body: bytearray) -> None:
        import numpy

        if isinstance(values, numpy.ndarray) and not isinstance(self.plain, _Float):
            values = values.copy()
            numpy.place(values, self.missing(values), self.filler())
        self.pack(values, body)

    def pack(self, values: Any, body: bytearray) -> None:
        body += values.astype(self.plain.code).tobytes()


class _NumpyString(_NumpyColumn):
    def read(self, source: Any, count: int) -> Any:
        import numpy

        return numpy.array(self.plain.read(source, count))

    def pack(self, values: Any, body: bytearray) -> None:
        self.plain.pack(values.tolist(), body)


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
        own_zone = _worker_zone_name() if self.options.use_client_time_zone else self.options.server_zone
        self.clock = _clock(plain.zone_name or own_zone, aware=True)

    def read(self, source: Any, count: int) -> Any:
        ticks = _NumpyColumn.read(self, source, count).astype("int64") * (self.per_second // 10**self.plain.scale)
        if not self.plain.zone_name:
            ticks += _offsets_from_utc(self.clock, ticks // self.per_second) * self.per_second
        return ticks.view(self.unit)

    def pack(self, values: Any, body: bytearray) -> None:
        import numpy
        import pandas

        if not (isinstance(values, numpy.ndarray) and values.dtype.kind in "iu"):
            is_index = isinstance(values, pandas.DatetimeIndex)
            moments = values if is_index else pandas.to_datetime(values, cache=values.dtype.kind != "M")
            utc = moments.tz_convert(None).to_numpy() if is_index or moments.tz else self._in_utc(moments)
            values = utc.astype(self.unit).view("int64") // (self.per_second // 10**self.plain.scale)
        _NumpyColumn.pack(self, values, body)

    def _in_utc(self, moments: Any) -> Any:
        local = moments.to_numpy()
        offsets, is_unsteady = _steady_offsets(self.clock, local.astype("datetime64[D]").view("int64"))
        utc = local - offsets.astype("timedelta64[s]")
        if is_unsteady.any():  # pandas refuses a time that comes twice, or never
            zone = ZoneInfo(self.clock.zone.zone) if isinstance(self.clock.zone, _ZoneOffset) else self.clock.zone
            utc[is_unsteady] = moments[is_unsteady].tz_localize(zone).tz_convert(None).to_numpy()
        return utc


def _steady_offsets(clock: _Clock, days: Any) -> tuple[Any, Any]:
    """The zone's offset on each day, and where it is unknown because it changes around then."""
    import numpy
    import pandas

    at, distinct = pandas.factorize(days)
    offsets = [clock.offsets[day] for day in distinct.tolist()]
    is_unsteady = numpy.array([offset is None for offset in offsets], bool)
    return numpy.array([offset or 0 for offset in offsets], "int64")[at], is_unsteady[at]


def _offsets_from_utc(clock: _Clock, seconds: Any) -> Any:
    offsets, is_unsteady = _steady_offsets(clock, seconds // _DAY)
    offsets[is_unsteady] = [clock.offset(second) for second in seconds[is_unsteady].tolist()]
    return offsets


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
