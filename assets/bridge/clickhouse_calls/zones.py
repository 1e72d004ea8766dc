"""Time zones that behave as pytz's, which clickhouse-driver used, whether or not pytz is installed."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


@cache
def _zone(name: str) -> Any:
    try:
        import pytz
    except ImportError:
        return _zone_at(name, _EPOCH)
    return pytz.timezone(name)


@cache
def _worker_zone_name() -> str:
    import pendulum

    return pendulum.local_timezone().name


def _in_zone(moment: datetime, zone: tzinfo) -> datetime:
    """Goes through a plain datetime, since pandas takes a zone that it does not know for a fixed offset."""
    return (_UTC_EPOCH + datetime.__sub__(moment, _UTC_EPOCH)).astimezone(zone)


class _ZoneOffset(tzinfo):
    """One offset of a zone. Adding to a time keeps the offset, where zoneinfo would keep the wall clock."""

    def __init__(self, zone: str, offset: timedelta, saving: timedelta, abbreviation: str) -> None:
        self.zone = zone
        self._offset = offset
        self._saving = saving
        self._abbreviation = abbreviation

    def __reduce__(self) -> tuple[Any, ...]:
        return _zone_offset, (self.zone, self._offset, self._saving, self._abbreviation)

    def __repr__(self) -> str:
        return f"<{self.zone} {self._abbreviation}>"

    def __str__(self) -> str:
        return self.zone

    def utcoffset(self, moment: datetime | None) -> timedelta:
        return self._offset

    def dst(self, moment: datetime | None) -> timedelta:
        return self._saving

    def tzname(self, moment: datetime | None) -> str:
        return self._abbreviation

    def fromutc(self, moment: datetime) -> datetime:
        zone = _zone_at(self.zone, moment.replace(tzinfo=None))
        return (moment + zone._offset).replace(tzinfo=zone)

    def normalize(self, moment: datetime) -> datetime:
        return _in_zone(moment, self)

    def localize(self, moment: datetime, is_dst: bool = False) -> datetime:
        """A time that comes twice, or never, is standard time unless `is_dst` says otherwise."""
        if moment.utcoffset() is not None:
            raise ValueError("the time has a zone already")
        if self.zone == "UTC":
            return moment.replace(tzinfo=self)
        day, naive = timedelta(days=1), _EPOCH + datetime.__sub__(moment, _EPOCH)
        near = min(max(naive, datetime.min + day), datetime.max - day)
        before, after = (naive.replace(tzinfo=_zone_at(self.zone, near + step)) for step in (-day, day))
        real = [one for one in (before, after) if self.normalize(one).utcoffset() == one.utcoffset()]
        if not real:
            return after if is_dst else before
        if type(moment).__name__ == "Timestamp":  # pandas overruled pytz here
            is_dst = not moment.fold
        return (min if is_dst else max)([one for one in real if bool(one.dst()) == is_dst] or real)


_zone_offset_cache: dict[tuple[Any, ...], _ZoneOffset] = {}


def _zone_offset(*fields: Any) -> _ZoneOffset:
    return _zone_offset_cache.get(fields) or _zone_offset_cache.setdefault(fields, _ZoneOffset(*fields))


def _zone_at(name: str, utc: datetime) -> _ZoneOffset:
    """pytz knows the changes from December 1901 to 2037 only, and rounds offsets to the minute."""
    known = datetime(1800, 1, 1) if utc < datetime(1901, 12, 13, 20, 45, 52) else min(utc, datetime(2038, 1, 1))
    local: Any = known.replace(tzinfo=timezone.utc).astimezone(ZoneInfo(name))
    offset = timedelta(minutes=(local.utcoffset().total_seconds() + 30) // 60)
    return _zone_offset(name, offset, local.dst(), local.tzname())
