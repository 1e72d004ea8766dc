"""Dates and times."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from itertools import repeat
from operator import sub
from typing import Any

from .clocks import _clock
from .columns import _buffer_over, _Memo, _Options, _read_by_library, _Scalar, _types_of
from .zones import _EPOCH, _UTC_EPOCH, _worker_zone_name


class _Date(_Scalar):
    accepted = (date,)

    def __init__(self, options: _Options, code: str, first: date, last: date) -> None:
        super().__init__(options)
        self.code, self.first, self.last = code, first, last

    def read(self, source: Any, count: int) -> Any:
        days = _Memo(lambda number: date.fromordinal(_EPOCH.toordinal() + number))
        return list(map(days.__getitem__, super().read(source, count)))

    def convert(self, values: Sequence[Any]) -> Sequence[Any]:
        return list(map(_Memo(self._number).__getitem__ if _types_of(values) == {date} else self._number, values))

    def _number(self, value: Any) -> int:
        """A day that the column cannot hold is stored as 1970-01-01."""
        day = date(value.year, value.month, value.day)
        return day.toordinal() - _EPOCH.toordinal() if self.first <= day <= self.last else 0


class _DateTime(_Scalar):
    """Values are aware only if the column names a zone. A naive one is in the column's zone, or else the server's."""

    accepted = (datetime, int)

    def __init__(self, options: _Options, scale: int | None, zone_name: str | None = None) -> None:
        super().__init__(options)
        self.code = "I" if scale is None else "q"
        self.scale = scale or 0
        self.zone_name = zone_name or (_worker_zone_name() if options.use_client_time_zone else options.server_zone)
        # The driver left the server's zone to the system when it was the worker's too. The two
        # disagree about an hour that comes twice.
        is_local = not zone_name and self.zone_name == _worker_zone_name()
        self.clock = _clock(self.zone_name, is_local, aware=bool(zone_name))

    def read(self, source: Any, count: int) -> Any:
        moments = _read_by_library("DateTime", source, count) if self.code == "I" else self._read_fine(source, count)
        if self.clock.is_utc and not self.clock.aware:
            return moments
        epochs, moment = self.clock.epochs, self.clock.moment
        return [
            moment(span) if (epoch := epochs[span.days]) is None else epoch + span
            for span in map(sub, moments, repeat(_EPOCH))
        ]

    def _read_fine(self, source: Any, count: int) -> Any:
        """The driver went through a float, which rounds nanoseconds, and microseconds too in distant years."""
        raw = source.read_bytes(8 * count)
        ticks = memoryview(raw).cast("q")
        if self.scale in (0, 3, 6) and min(ticks) >= 0 and max(ticks) < 2**32 * 10**self.scale:
            return _read_by_library(f"DateTime64({self.scale})", _buffer_over(iter([bytes(raw)])), count)
        unit = 10.0**self.scale
        return [_EPOCH + (datetime.fromtimestamp(tick / unit, timezone.utc) - _UTC_EPOCH) for tick in ticks]

    def convert(self, values: Sequence[Any]) -> Sequence[Any]:
        if _types_of(values) == {datetime}:
            with suppress(TypeError):  # naive and aware ones are mixed
                return self._with_fractions(self._whole_seconds(values), values)
        seconds = self.clock.seconds
        return [
            value if isinstance(value, int) else self._with_fractions([seconds(value)], [value])[0] for value in values
        ]

    def _whole_seconds(self, moments: Sequence[datetime]) -> list[int]:
        is_naive = moments[0].tzinfo is None
        midnights = (self.clock if is_naive else _clock("UTC")).midnights
        spans: Iterable[timedelta] = map(sub, moments, repeat(_EPOCH if is_naive else _UTC_EPOCH))
        seconds = self.clock.seconds
        return [
            seconds(moment) if (midnight := midnights[span.days]) is None else midnight + span.seconds
            for moment, span in zip(moments, spans)
        ]

    def _with_fractions(self, seconds: list[int], moments: Sequence[datetime]) -> list[int]:
        if not self.scale:
            return seconds
        ticks, tick = 10**self.scale, 10 ** (6 - self.scale)
        return [second * ticks + int(moment.microsecond / tick) for second, moment in zip(seconds, moments)]
