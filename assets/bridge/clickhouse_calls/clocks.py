"""Unix time to a zone's time and back, quickly."""

from __future__ import annotations

from bisect import bisect_left
from datetime import datetime, timedelta, timezone
from functools import cache
from typing import Any, NamedTuple

from .columns import _Memo
from .zones import _EPOCH, _UTC_EPOCH, _zone

_DAY = 86_400


class _Change(NamedTuple):
    """When a zone's offset changes, and the offsets on either side, all in seconds. `at` is 0 if nothing changes."""

    at: int
    before: int
    after: int


class _Clock:
    """Goes by pytz's rules or, if `is_local`, by the system's.

    Asking a zone is slow, so it is asked once for each day, and value by value only where its offset changes.
    """

    def __init__(self, zone_name: str, is_local: bool, aware: bool) -> None:
        self.zone = None if is_local else _zone(zone_name)
        self.is_utc = zone_name in ("UTC", "Etc/UTC")
        self.aware = aware
        self._samples = _Memo(lambda day: self._sample(day * _DAY))
        self.changes = _Memo(self._change_near)
        self.epochs = _Memo(self._epoch)
        self.midnights = _Memo(self._midnight)

    def moment(self, span: timedelta) -> datetime:
        """The time at `span` after 1970 began."""
        moment = datetime.fromtimestamp(span.days * _DAY + span.seconds, self.zone)
        return moment.replace(microsecond=span.microseconds, tzinfo=moment.tzinfo if self.aware else None)

    def seconds(self, moment: Any) -> int:
        if moment.tzinfo is None and self.zone:
            moment = self._by_offset(moment) or self.zone.localize(moment)
        return int(datetime.timestamp(moment if moment.tzinfo is None else moment.astimezone(timezone.utc)))

    def _by_offset(self, naive: Any) -> datetime | None:
        """The time in UTC, unless it comes twice or never."""
        if not (isinstance(naive, datetime) and 1902 < naive.year < 2300):
            return None
        span = datetime.__sub__(naive, _EPOCH)
        at, before, after = self.changes[span.days]
        local = span.days * _DAY + span.seconds
        if before != after and (local - before < at) == (local - after >= at):
            return None
        return _UTC_EPOCH + span - timedelta(0, before if local - before < at else after)

    def _sample(self, seconds: int) -> Any:
        return (_UTC_EPOCH + timedelta(0, seconds)).astimezone(self.zone)

    def _change_near(self, day: int) -> _Change:
        """Looks from the day before to the day after. No zone has changed twice in that time."""
        if self.is_utc or not -700_000 < day < 2_900_000:
            return _Change(0, 0, 0)
        first, last = self._samples[day - 1], self._samples[day + 2]
        before, after = int(first.utcoffset().total_seconds()), int(last.utcoffset().total_seconds())
        if first.tzinfo == last.tzinfo:
            return _Change(0, before, after)
        seconds = range((day - 1) * _DAY, (day + 2) * _DAY + 1)
        found = bisect_left(seconds, True, key=lambda second: self._sample(second).tzinfo != first.tzinfo)
        return _Change(seconds[min(found, len(seconds) - 1)], before, after)

    def _steady_offset(self, day: int) -> int | None:
        at, before, after = self.changes[day]
        return None if at or before != after else before

    def _epoch(self, day: int) -> datetime | None:
        """What to add the time since 1970 to, on a day with no change near it."""
        if not -100_000 < day < 200_000 or (offset := self._steady_offset(day)) is None:
            return None
        return (_EPOCH + timedelta(0, offset)).replace(tzinfo=self._samples[day].tzinfo if self.aware else None)

    def _midnight(self, day: int) -> int | None:
        """The Unix time at which such a day starts. Outside these years the driver's rounding shows."""
        offset = self._steady_offset(day) if 1 < day < 100_000 else None
        return None if offset is None else day * _DAY - offset


@cache
def _clock(zone_name: str, is_local: bool = False, aware: bool = True) -> _Clock:
    return _Clock(zone_name, is_local, aware)
