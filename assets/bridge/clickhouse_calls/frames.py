"""DataFrames with the types that pandas inferred from the driver's values."""

from __future__ import annotations

from array import array
from contextlib import suppress
from datetime import datetime
from itertools import chain
from typing import Any
from zoneinfo import ZoneInfo

from .numpy_columns import _Texts
from .results import _joined
from .zones import _ZoneOffset


def _frame_column(pieces: tuple[Any, ...], keeps_arrays: bool) -> Any:
    import numpy

    if isinstance(pieces[0], _Texts):
        # The driver's arrays of fixed width, which are slow, made a difference only to bytes and trailing zeros.
        with suppress(TypeError):
            if not any("\0" in "".join(piece) for piece in pieces):
                return numpy.fromiter(chain.from_iterable(pieces), object, sum(map(len, pieces)))
        return numpy.concatenate([numpy.array(piece) for piece in pieces])
    if not isinstance(pieces[0], array):
        return _with_whole_zone(_joined(pieces, keeps_arrays))
    # Numbers need not become Python objects first. pandas would give them 64 bits, signed if they fit.
    numbers = numpy.concatenate(pieces)
    if numbers.dtype.kind == "f":
        return numbers.astype("float64", copy=False)
    return numbers.astype("uint64" if int(numbers.max()) >= 2**63 else "int64", copy=False)


def _with_whole_zone(values: Any) -> Any:
    """pandas knows that pytz's offsets belong to one zone. Without pytz, it has to be given that zone."""
    first = next((value for value in values if value is not None), None) if isinstance(values, tuple) else None
    if not (isinstance(first, datetime) and isinstance(first.tzinfo, _ZoneOffset)):
        return values
    zone = ZoneInfo(first.tzinfo.zone)
    return tuple(value and value.astimezone(zone) for value in values)


def _with_times_in_utc(frame: Any) -> Any:
    """As `pandas.read_sql` gave them. Without pytz, it leaves a column of mixed offsets as objects."""
    import pandas

    for at, (_, column) in enumerate(frame.items()):
        first = column.dropna().head(1).tolist() if column.dtype.kind in "OM" else []
        if first and isinstance(first[0], datetime) and first[0].tzinfo:
            frame.isetitem(at, pandas.to_datetime(column, utc=True))
    return frame


def _frame_of_rows(rows: list[Any], names: list[str]) -> Any:
    import pandas

    return pandas.DataFrame(list(zip(*map(_with_whole_zone, zip(*rows)))), columns=names)
