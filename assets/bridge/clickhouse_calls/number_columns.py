"""Integers, floats, decimals and enums."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from decimal import Decimal, localcontext
from enum import Enum
from itertools import repeat
from operator import mul, truediv
from typing import Any

from .columns import _Options, _Scalar, _types_of
from .errors import LogicalError
from .statements import _unquoted


class _Integer(_Scalar):
    accepted: tuple[type, ...] = (int,)

    def __init__(self, options: _Options, bits: int, signed: bool) -> None:
        super().__init__(options)
        self.size, self.signed, self.mask = bits // 8, signed, (1 << bits) - 1
        code = {8: "b", 16: "h", 32: "i", 64: "q"}.get(bits, "")
        self.code = code if signed else code.upper()

    def read(self, source: Any, count: int) -> Any:
        if self.code:
            return super().read(source, count)
        return [int.from_bytes(raw, "little", signed=self.signed) for raw in source.read_bytes_col(self.size, count)]

    def is_valid(self, value: Any) -> bool:
        return super().is_valid(value) and (self.signed or not self.code or value >= 0)

    def convert(self, values: Sequence[Any]) -> Sequence[Any]:
        # The driver dropped the bits that did not fit, under types_check and for integers wider than 64 bits.
        if self.options.types_check or (self.signed and not self.code):
            return [value & self.mask if value >= 0 else -(-value & self.mask) for value in values]
        return values

    def pack(self, stored: Sequence[Any], body: bytearray) -> None:
        if self.code:
            super().pack(stored, body)
        else:
            body += b"".join([int(value & self.mask).to_bytes(self.size, "little") for value in stored])


class _Float(_Scalar):
    accepted = (float, int)

    def __init__(self, options: _Options, code: str) -> None:
        super().__init__(options)
        self.code = code

    def convert(self, values: Sequence[Any]) -> Sequence[Any]:
        # Under types_check, a number too large for Float32 is infinity, and not an error.
        return array("f", values) if self.options.types_check and self.code == "f" else values


class _Bool(_Scalar):
    accepted = (bool,)
    code = "?"

    def read(self, source: Any, count: int) -> Any:
        return memoryview(source.read_bytes(count)).cast("?").tolist()


class _Nothing(_Scalar):
    code = "B"

    def read(self, source: Any, count: int) -> Any:
        return [None] * len(source.read_bytes(count))


class _Decimal(_Integer):
    """Arithmetic is done to as many digits as the storage holds, so 1.50 reads as 1.5 and spare digits are cut."""

    def __init__(self, options: _Options, precision: int, scale: int) -> None:
        self.digits, bits = next(size for size in ((9, 32), (18, 64), (38, 128), (76, 256)) if precision <= size[0])
        super().__init__(options, bits, signed=True)
        self.precision, self.unit = precision, Decimal(10**scale)

    def read(self, source: Any, count: int) -> Any:
        stored = super().read(source, count)
        if self.unit == 1:
            return list(map(Decimal, stored))
        with localcontext() as context:
            context.prec = self.digits
            return list(map(truediv, stored, repeat(self.unit)))

    def is_valid(self, value: Any) -> bool:
        return len(str(value).partition(".")[0]) <= self.precision

    def convert(self, values: Sequence[Any]) -> Sequence[Any]:
        with localcontext() as context:
            context.prec = self.digits
            # Through its text, the float 0.1 is exactly one tenth.
            numbers = values if _types_of(values) == {Decimal} else map(Decimal, map(str, values))
            scaled = numbers if self.unit == 1 else map(mul, numbers, repeat(self.unit))
            return list(map(Decimal.__trunc__, scaled))


class _Enum(_Integer):
    accepted = (Enum, int, str)

    def __init__(self, options: _Options, bits: int, members: list[str]) -> None:
        super().__init__(options, bits, signed=True)
        pairs = (member.rpartition("=") for member in members)
        self.numbers = {_unquoted(name.strip()): int(number) for name, _, number in pairs}
        self.names = {number: name for name, number in self.numbers.items()}

    def read(self, source: Any, count: int) -> Any:
        return list(map(self.names.__getitem__, super().read(source, count)))

    def read_with_gaps(self, source: Any, is_null: bytes) -> list[Any]:
        """The number under a NULL need not be a member."""
        numbers = super().read(source, len(is_null))
        return [None if gap else self.names[number] for gap, number in zip(is_null, numbers)]

    def convert(self, values: Sequence[Any]) -> Sequence[Any]:
        if self.options.types_check:  # the driver then took numbers only
            return super().convert(values)
        if _types_of(values) == {str} and self.numbers.keys() >= set(values):
            return list(map(self.numbers.__getitem__, values))
        return [self._number(value.name if isinstance(value, Enum) else value) for value in values]

    def _number(self, value: Any) -> int:
        try:
            return self.numbers[value if isinstance(value, str) else self.names[value]]
        except KeyError:
            members = ", ".join("'{}' = {}".format(name.replace("'", "\\'"), at) for name, at in self.numbers.items())
            raise LogicalError(f"Unknown element '{value}' for type Enum{self.size * 8}({members})") from None
