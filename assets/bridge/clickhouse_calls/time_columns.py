"""Dates and times."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from functools import cache
from itertools import repeat
from operator import sub, truediv
from typing import Any

from .columns import _Memo, _Options, _Scalar, _types_of
from .zones import _EPOCH, _UTC_EPOCH, _worker_zone_name, _zone

_DAY = 86_400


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


class _Clock:
    """Turns Unix time into a zone's time and back. Without a zone, it goes by the system's own rules.

    Asking a zone is slow, so it is asked once for each day. Only days near a change of offset go value by value.
    """

    def __init__(self, zone_name: str | None, aware: bool) -> None:
        self.zone = _zone(zone_name) if zone_name else None
        self.aware = aware
        self.offsets = _Memo(self._steady_offset)
        self.epochs = _Memo(self._epoch)
        self.midnights = _Memo(self._midnight)

    def moment(self, seconds: float) -> datetime:
        moment = datetime.fromtimestamp(seconds, self.zone)
        return moment if self.aware else moment.replace(tzinfo=None)

    def seconds(self, moment: Any) -> int:
        if moment.tzinfo is None and self.zone:
            moment = self.zone.localize(moment)
        return int(datetime.timestamp(moment if moment.tzinfo is None else moment.astimezone(timezone.utc)))

    def offset(self, seconds: int) -> int:
        local = datetime.fromtimestamp(seconds, self.zone).replace(tzinfo=None)
        return (local - _EPOCH) // timedelta(seconds=1) - seconds

    def _steady_offset(self, day: int) -> int | None:
        """The seconds that the zone is ahead of UTC, if they are the same from the day before to the day after."""
        if not -100_000 < day < 200_000:
            return None
        first, last = ((_UTC_EPOCH + timedelta(days=near)).astimezone(self.zone) for near in (day - 1, day + 2))
        return self.offset(day * _DAY) if first.tzinfo == last.tzinfo else None

    def _epoch(self, day: int) -> datetime | None:
        """What to add the time since 1970 to, on that day."""
        return None if self.offsets[day] is None else self.moment(day * _DAY) - timedelta(days=day)

    def _midnight(self, day: int) -> int | None:
        """The Unix time at which that day starts. Outside these years the driver's rounding shows."""
        return day * _DAY - self.offsets[day] if 1 < day < 100_000 and self.offsets[day] is not None else None


@cache
def _clock(zone_name: str | None, aware: bool) -> _Clock:
    return _Clock(zone_name, aware)


class _DateTime(_Scalar):
    """Values are aware only if the column names a zone. A naive one is in the column's zone, or else the server's."""

    accepted = (datetime, int)

    def __init__(self, options: _Options, scale: int | None, zone_name: str | None = None) -> None:
        super().__init__(options)
        self.code = "I" if scale is None else "q"
        self.scale, self.zone_name = scale or 0, zone_name
        # The driver left the server's zone to the system when it was the worker's too. The two
        # disagree about an hour that comes twice.
        is_local = not zone_name and (options.use_client_time_zone or options.server_zone == _worker_zone_name())
        self.clock = _clock(None if is_local else zone_name or options.server_zone, aware=bool(zone_name))

    def read(self, source: Any, count: int) -> Any:
        ticks = super().read(source, count)
        # Through a float, as in the driver: that is how nanoseconds are rounded.
        seconds = list(map(truediv, ticks, repeat(10.0**self.scale))) if self.scale else ticks
        spans = map(sub, map(datetime.fromtimestamp, seconds, repeat(timezone.utc)), repeat(_UTC_EPOCH))
        epochs, moment = self.clock.epochs, self.clock.moment
        return [
            moment(second) if (epoch := epochs[span.days]) is None else epoch + span
            for second, span in zip(seconds, spans)
        ]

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
        midnights = (self.clock if is_naive else _clock("UTC", aware=True)).midnights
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
