"""Draws ClickHouse types, and Python values for them."""

import enum
import math
import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from ipaddress import IPv4Address, IPv6Address
from random import Random
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy
import pandas
import pendulum

ZONES = ["UTC", "Europe/Berlin", "America/New_York", "Asia/Tokyo", "Australia/Lord_Howe", "Asia/Kolkata"]
ZONES += ["Europe/Moscow", "America/Sao_Paulo", "Europe/Dublin", "Pacific/Apia", "Africa/Casablanca"]
# Days on which one of these zones changed its offset, and the ends of what the types hold.
EDGES = "2024-03-31 2024-10-27 2024-03-10 2024-11-03 2024-04-07 2024-10-06 2014-10-26 2011-03-27 2018-02-17 2018-11-04"
EDGES += " 2011-12-30 2024-04-14 1970-01-01 1969-12-31 2038-01-19 2037-10-25 2106-02-07 2149-06-06 1900-01-02"
EDGES += " 1901-12-13 1945-05-24 2262-04-10 2299-12-30"
TEXTS = ["", "a", "é", "Привет", "o'clock", "100%", "%s", "\\", "\n\t", "\0", "a\0", "😀", "ff00", "2024-01-02", '"`']


class Colour(enum.Enum):
    red = "a"
    green = 2


class Level(enum.IntEnum):
    red = 2
    blue = 1


class Word(str, enum.Enum):
    green = "red"


STRAYS = [None, 0, 1, -1, 300, 2**32, 2**64, -(2**63) - 1, 2**130, 2**260, True, 1.5, 2.0, 1e300, math.nan, math.inf]
STRAYS += ["", "1", "red", "x" * 20, "10.0.0.1", "::1", "\ud800", b"", b"\xff", b"z" * 16, bytearray(b"a")]
STRAYS += [[], [1], ["a", None], (), (1,), (1, "a", 2, 3), {}, {"a": 1}, {1}, Decimal("1.5"), Decimal("NaN")]
STRAYS += [date(2024, 1, 2), date.max, datetime(2024, 1, 2, 3, 4, 5, 6), datetime.max, datetime.min, time(1, 2)]
STRAYS += [timedelta(1), UUID(int=5), str(UUID(int=6)), IPv4Address(7), IPv6Address(8), *Colour, *Level, *Word]
STRAYS += [numpy.int64(3), numpy.float32(0.5), numpy.str_("a"), numpy.bool_(True), pandas.NaT, pandas.NA]


class Kind(NamedTuple):
    name: str
    value: Callable[[], Any]


class Drawer:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.strays_left = 0

    def one_of(self, *choices: Any) -> Any:
        return self.random.choice(choices)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def some(self, draw: Callable[[], Any], least: int = 0, most: int = 3) -> list[Any]:
        return [draw() for _ in range(self.random.randint(least, most))]

    def value(self, kind: Kind) -> Any:
        """A value that suits the type or, while any are left to give, perhaps one that may not."""
        if self.strays_left and self.chance(0.2):
            self.strays_left -= 1
            return self.one_of(*STRAYS)
        return kind.value()

    def text(self) -> str:
        return "".join(self.some(lambda: self.one_of(*TEXTS), 1, 2)) * self.one_of(1, 1, 1, 70)

    def naive_time(self, first_year: int = 1971, last_year: int = 2105) -> datetime:
        day = datetime.fromisoformat(self.one_of(*EDGES.split()))
        if not first_year <= day.year <= last_year and self.chance(0.9) or self.chance(0.4):
            day = datetime(self.random.randint(first_year, last_year), 1, 1) + timedelta(self.random.randrange(365))
        seconds = self.one_of(self.random.randrange(-7200, 86400), 1800 * self.random.randrange(8))
        moment = day + timedelta(0, seconds, self.one_of(0, 999_999, 500, self.random.randrange(10**6)))
        return moment.replace(fold=int(self.chance(0.1)))

    def aware_time(self, *years: int) -> datetime:
        zone = self.one_of(timezone.utc, timezone(timedelta(minutes=-210)), ZoneInfo(self.one_of(*ZONES)))
        return self.naive_time(*years).replace(tzinfo=zone)

    def times(self, *years: int) -> Callable[[], Any]:
        ways = [
            lambda: self.naive_time(*years),
            lambda: self.aware_time(*years),
            lambda: self.random.randrange(2**32),
            lambda: pandas.Timestamp(self.naive_time(*years)),
            lambda: pendulum.instance(self.naive_time(*years), tz=self.one_of(*ZONES)),
        ]
        return self.one_of(ways[0], ways[0], ways[1], lambda: self.one_of(*ways)())

    def integer(self) -> Kind:
        bits, signed = self.one_of(8, 16, 32, 64, 64, 128, 256), self.chance(0.5)
        low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
        name = f"{'' if signed else 'U'}Int{bits}"
        return Kind(name, lambda: self.one_of(low, high, 0, 7, self.random.randint(low, high)))

    def decimal(self) -> Kind:
        precision = self.one_of(3, 9, 10, 18, 20, 38, 50, 76)
        scale = self.one_of(0, 2, precision // 2, precision)

        def exact() -> Decimal:
            digits = self.random.randint(1, precision)
            extra = self.one_of(0, 0, 3)
            number = self.random.randrange(-(10 ** (digits + extra)) + 1, 10 ** (digits + extra))
            return Decimal(f"{self.one_of(number, number // 100 * 100, 0)}E-{scale + extra}")

        return Kind(
            f"Decimal({precision}, {scale})",
            self.one_of(exact, lambda: self.one_of(Decimal, float, int, str)(exact())),
        )

    def time(self) -> Kind:
        zone = [f"'{self.one_of(*ZONES)}'"] * self.chance(0.5)
        if self.chance(0.5):
            return Kind(f"DateTime({zone[0]})" if zone else "DateTime", self.times())
        scale = self.one_of(0, 1, 3, 3, 6, 7, 9)
        years = self.one_of((1971, 2105), (1900, 2261))
        return Kind(f"DateTime64({', '.join([str(scale), *zone])})", self.times(*years))

    def day(self) -> Kind:
        def mixed() -> Any:
            return self.one_of(self.naive_time(1850, 2400), self.naive_time(1850, 2400).date(), date.max)

        return Kind(self.one_of("Date", "Date32"), self.one_of(mixed, lambda: self.naive_time(1850, 2400).date()))

    def string(self) -> Kind:
        def short() -> Any:
            return self.one_of("", "a", "é", "a\0b", "\0", "abc", b"\xff", b"a")

        def mixed() -> Any:
            return self.one_of(self.text(), self.random.randbytes(3))

        return self.one_of(Kind("String", self.text), Kind("String", mixed), Kind("FixedString(3)", short))

    def enumeration(self) -> Kind:
        bits = self.one_of(8, 16)
        name = f"Enum{bits}('o\\'k, (=' = -{2 ** (bits - 1)}, '' = {self.one_of(0, 5)}, 'red' = 1, 'green' = 2)"
        mixed = ("red", 1, 2, Colour.green, Level.red, Word.green)
        return Kind(name, self.one_of(lambda: self.one_of("red", "", "o'k, (="), lambda: self.one_of(*mixed)))

    def other(self) -> Kind:
        bits = self.random.getrandbits
        floats = (0.0, -0.0, 0.1, 3, math.nan, -math.inf, 1e38, 1e-50)
        return self.one_of(
            Kind("Float32", lambda: self.one_of(*floats, self.random.random())),
            Kind("Float64", lambda: self.one_of(*floats, self.random.random())),
            Kind("Bool", lambda: self.chance(0.5)),
            Kind("UUID", lambda: UUID(int=bits(128))),
            Kind("UUID", lambda: self.one_of(str, lambda same: same, lambda one: one.hex)(UUID(int=bits(128)))),
            Kind("IPv4", lambda: self.one_of(str, int, IPv4Address)(IPv4Address(bits(32)))),
            Kind("IPv6", lambda: self.one_of(str, IPv6Address, lambda one: one.packed)(IPv6Address(bits(128)))),
        )

    def scalar(self) -> Kind:
        makers = (self.integer, self.decimal, self.time, self.time, self.day, self.string, self.enumeration)
        return self.one_of(*makers, self.other, self.other)()

    def wrapped_scalar(self) -> Kind:
        kind = inner = self.scalar()
        if self.chance(0.3):
            kind = Kind(f"Nullable({inner.name})", lambda: None if self.chance(0.3) else inner.value())
        if self.chance(0.2) and not inner.name.startswith(("Decimal", "Enum", "DateTime64")):
            kind = Kind(f"LowCardinality({kind.name})", kind.value)
        return kind

    def json(self, depth: int = 0, lists_above: int = 0) -> Any:
        if depth and self.chance(0.4 + depth / 6):
            return self.one_of(1, -(2**63), 0.5, 2.0, True, None, "é", "2024-01-02", "7")
        if depth and lists_above < 2 and self.chance(0.5):  # the driver garbled lists that were nested deeper
            return self.some(lambda: self.json(depth + 1, lists_above + 1))
        return {self.one_of(*"abcd"): self.json(depth + 1) for _ in range(self.random.randrange(4))}

    def kind(self, depth: int = 0) -> Kind:
        if depth > 2 or self.chance(0.6):
            return self.wrapped_scalar()
        return self.one_of(self.array, self.array, self.tuple, self.map)(depth + 1)

    def array(self, depth: int) -> Kind:
        element, shape = self.kind(depth), self.one_of(list, list, tuple)
        return Kind(f"Array({element.name})", lambda: shape(self.some(lambda: self.value(element))))

    def tuple(self, depth: int) -> Kind:
        parts, shape = self.some(lambda: self.without_odd_names(depth), 1), self.one_of(tuple, tuple, list)
        parts.sort(key=lambda part: "Decimal" not in part.name)
        is_named = self.chance(0.5)
        names = ", ".join(f"{name} {part.name}" if is_named else part.name for name, part in zip("abc", parts))
        if "Decimal" in names.partition("DateTime64")[2]:  # the driver failed on a column with the two in that order
            return self.wrapped_scalar()
        return Kind(f"Tuple({names})", lambda: shape(map(self.value, parts)))

    def map(self, depth: int) -> Kind:
        """In a map, the driver failed on a tuple, on a map, and on LowCardinality(Nullable) with no entries."""
        key = self.one_of(self.integer(), Kind("String", self.text), Kind("LowCardinality(String)", self.text))
        while re.search(r"Tuple|Map|^LowCardinality\(Nullable", (item := self.without_odd_names(depth)).name):
            pass
        return Kind(f"Map({key.name}, {item.name})", lambda: dict(self.some(lambda: (key.value(), self.value(item)))))

    def without_odd_names(self, depth: int) -> Kind:
        """Inside a tuple or a map, the driver could not take a bracket in the name of an enum's member."""
        while "Enum" in (kind := self.kind(depth)).name and self.chance(0.5):
            pass
        if "Enum" not in kind.name:
            return kind
        return Kind("Enum8('red' = 1, 'green' = 2)", lambda: self.one_of("red", 2, Colour.green))

    def column(self) -> Kind:
        if self.chance(0.9):
            return self.kind()
        number = self.integer()

        def pair() -> Any:
            return self.chance(0.5), self.text()

        return self.one_of(
            Kind("JSON", self.json),
            Kind("JSON", self.json),
            Kind("Array(JSON)", lambda: self.some(self.json)),
            Kind("JSON(max_dynamic_paths=1)", self.json),
            Kind("Nested(a Bool, b String)", lambda: self.some(self.one_of(pair, lambda: dict(zip("ab", pair()))))),
            Kind("Point", lambda: (self.random.random(), 1)),
            Kind("Ring", lambda: self.some(lambda: (0.5, self.random.random()))),
            Kind(f"SimpleAggregateFunction(max, {number.name})", number.value),
        )
